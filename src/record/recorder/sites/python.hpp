// Call sites in Python scripts, for CPython 3.8 to 3.14 on 64-bit processors.
//
// pyopencl releases the GIL around many calls, so the interpreter's API is off limits. But a
// thread's own frames cannot change while it is in a call to us, and those are read directly.
#pragma once

#include "record/recorder/sites/site_cache.hpp"

namespace clwhy::recorder::python {

extern std::atomic<bool> is_present;

// For a thread that has the interpreter's code on its stack.
void bind_interpreter();

// The innermost line of the user's own files; else of code without a file that no package ran, as
// in `python -c`; else of an installed package other than pyopencl; else `native.id`.
uint32_t site_in_script(const Site& native);

[[gnu::always_inline]] inline uint32_t site_id(const Site& native) {
  return is_present.load(std::memory_order_acquire) ? site_in_script(native) : native.id;
}

}  // namespace clwhy::recorder::python
