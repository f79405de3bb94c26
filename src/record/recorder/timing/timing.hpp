// Device timing's part in each call: events for commands, and stamps after waits.
#pragma once

#include "record/recorder/calls/call.hpp"

namespace clwhy::recorder {

// Around a call that enqueues a command.
void before_command(Call& call);
void after_command(Call& call);

// Around any other.
void before_other_call(Call& call);
void after_other_call(Call& call);

// Forwards clGetEventInfo, leaving the recorder's reference out of the count.
uint64_t get_event_info(Call& call);

// Of the command that the call has just enqueued. One that has not ended is given as CL_QUEUED
// where asking further might flush it. False if the command is not timed.
bool status_at_return(const Call& call, cl_int& status);

}  // namespace clwhy::recorder
