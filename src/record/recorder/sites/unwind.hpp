// Walks the calling thread's stack, with the recorder's own hidden copy of libgcc's unwinder.
#pragma once

#include <cstddef>
#include <cstdint>

namespace clwhy::recorder {

inline constexpr size_t max_frames = 16;

struct Stack {
  size_t depth;
  uintptr_t addresses[max_frames];     // return addresses, innermost first
  const uintptr_t* homes[max_frames];  // where each but the first is kept on the stack
};

// The frames from the one that `caller` returns to, outwards. The walk ends early at code without
// unwind tables, such as a JIT's, but always has that first frame.
Stack unwind_from(const void* caller);

}  // namespace clwhy::recorder
