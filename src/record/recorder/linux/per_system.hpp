// See support/per_system.hpp.
#pragma once

#include <cstdint>

#define CLWHY_PER_THREAD __attribute__((tls_model("initial-exec"))) constinit thread_local

// 32-bit ARM unwinds by tables of another kind.
#if defined(__arm__)
#define CLWHY_ON_UNWIND(routine)
#else
#define CLWHY_ON_UNWIND(routine) asm volatile(".cfi_personality 0x1b, " #routine)
#endif

namespace clwhy::recorder {

template <class T>
[[gnu::always_inline]] inline T& of_this_thread(T& variable) {
  return variable;
}

// From the Itanium C++ ABI: what a personality routine is told, and what it answers.
inline bool is_frame_being_left(uintptr_t /*version*/, uintptr_t actions) { return actions & 2; }
inline uint32_t unwinding_status(uintptr_t /*version*/) { return 0; }
inline constexpr int continue_unwinding = 8;

}  // namespace clwhy::recorder
