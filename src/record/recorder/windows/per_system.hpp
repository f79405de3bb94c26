// See support/per_system.hpp.
#pragma once

#include <cstdint>

// MinGW's thread_local costs two calls at each use. So our variables lie in the section of which
// Windows gives each thread a copy, as with Microsoft's compiler.
#define CLWHY_PER_THREAD __attribute__((section(".tls$B"))) constinit
#define CLWHY_ON_UNWIND(routine) asm volatile(".seh_handler " #routine ", @unwind")

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
extern char* _tls_start;
extern unsigned long _tls_index;
}
// NOLINTEND(bugprone-reserved-identifier)

namespace clwhy::recorder {

template <class T>
[[gnu::always_inline]] inline T& of_this_thread(T& variable) {
  uintptr_t copy;
  asm("mov %%gs:0x58, %0\n\t"
      "mov (%0,%1,8), %0"
      : "=&r"(copy)
      : "r"(uintptr_t{_tls_index}));
  return *reinterpret_cast<T*>(copy + reinterpret_cast<uintptr_t>(&variable) -
                               reinterpret_cast<uintptr_t>(&_tls_start));
}

// A handler for `@unwind` is called for nothing else.
inline bool is_frame_being_left(uintptr_t /*record*/, uintptr_t /*frame*/) { return true; }
inline uint32_t unwinding_status(uintptr_t record) { return *reinterpret_cast<uint32_t*>(record); }
inline constexpr int continue_unwinding = 1;

}  // namespace clwhy::recorder
