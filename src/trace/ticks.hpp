// The counter that records carry. The recorder and the collector must read the same one.
#pragma once

#include <cstdint>

#include "os/clock.hpp"

namespace clwhy::trace {

enum class TickSource : uint32_t { monotonic, x86_counter, arm64_counter };

#if defined(__x86_64__)
inline constexpr TickSource native_counter = TickSource::x86_counter;
#elif defined(__aarch64__)
inline constexpr TickSource native_counter = TickSource::arm64_counter;
#else
inline constexpr TickSource native_counter = TickSource::monotonic;
#endif

[[gnu::always_inline]] inline uint64_t read_ticks([[maybe_unused]] TickSource source) {
#if defined(__x86_64__)
  if (source == native_counter) [[likely]]
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  if (source == native_counter) [[likely]] {
    uint64_t count;
    asm volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
  }
#endif
  return os::monotonic_ns();
}

}  // namespace clwhy::trace
