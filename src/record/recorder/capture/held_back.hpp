// Writes and unmaps that wait for a user event. Their source may still be filled until the program
// sets that event, so it is captured again then.
#pragma once

#include "record/recorder/capture/region.hpp"

namespace clwhy::recorder::capture {

void add_user_event(uint64_t event);
void note_command(const Call& call);                       // for each enqueue that succeeded
bool note_source(const Call& call, const Region& source);  // true if the command is held back
// Before the driver hears of it, while no such command can have started.
void release_held_back(Stream& stream, uint64_t user_event);

void reset_held_back_after_fork();

}  // namespace clwhy::recorder::capture
