// What becomes of calls outside the window of --delay and --duration.
//
// The window cannot be understood without the state that it starts in. So before it, calls that
// make, change or end lasting objects are recorded as usual. Kernel arguments and mappings change
// too often for that: the latest are kept, and put on record when the window opens.
#pragma once

#include "record/recorder/calls/call.hpp"

namespace clwhy::recorder::window {

// For a thread whose last call was not in the window. Sets `call.is_early`.
bool is_recorded(Call& call);

void after_early_call(Call& call);

void reset_after_fork();

}  // namespace clwhy::recorder::window
