// All that is particular to single entry points, other than launches.
#pragma once

#include "record/recorder/calls/call.hpp"

namespace clwhy::recorder {

// Before the entry is published, and after the return is: not part of the call's time.
void before_special_call(Call& call);
void after_special_call(Call& call);

// Forwards the call, hiding from the program what the recorder added to its queues and events.
uint64_t forward_special(Call& call);

}  // namespace clwhy::recorder
