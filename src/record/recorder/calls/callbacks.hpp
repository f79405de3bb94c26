// Puts the recorder between the driver and the program's callbacks, so that they are on record and
// the calls that they make count as the program's.
#pragma once

#include "record/recorder/calls/call.hpp"

namespace clwhy::recorder {

// For calls whose layout has `notify`.
void wrap_callback(Call& call);
void discard_unregistered_callback(const Call& call);

void reset_callbacks_after_fork();

}  // namespace clwhy::recorder
