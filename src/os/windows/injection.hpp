// Loads a library into a process that has not run yet. Needs libc alone.
#pragma once

#include "os/windows/win32.hpp"

namespace clwhy::os {

bool can_inject_into(HANDLE process);  // it is a 64-bit x86 one

// The main thread, which is suspended, loads it after the libraries that the program links and
// before the program's own code. If that fails, the program runs on without it. `variable`, if
// given, has `value` only while the library loads.
bool inject(HANDLE process, HANDLE main_thread, const char* library, const char* variable = nullptr,
            const char* value = "");

}  // namespace clwhy::os
