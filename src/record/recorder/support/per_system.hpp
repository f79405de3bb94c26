// What each system defines inline, because every call uses it:
//
//   CLWHY_PER_THREAD       goes before a variable of which each thread has a copy
//   of_this_thread(it)     that copy, and the only way to use such a variable
//   CLWHY_ON_UNWIND(name)  has the unwinder call that routine of calls/abandoned.hpp when it passes
//                          the enclosing function. Unlike a destructor, this needs no C++ runtime.
//   is_frame_being_left, unwinding_status and continue_unwinding are how such a routine reads its
//   arguments, and answers.
#pragma once

#ifdef _WIN32
#include "record/recorder/windows/per_system.hpp"
#else
#include "record/recorder/linux/per_system.hpp"
#endif
