// --capture and --hash-transfers. The hooks around each call are declared in calls/call.hpp.
#pragma once

#include "record/recorder/transport/stream.hpp"

namespace clwhy::recorder::capture {

// Just before a callback of the program's runs, while the thread counts as inside the recorder.
void before_callback(Stream& stream);

void reset_after_fork();

}  // namespace clwhy::recorder::capture
