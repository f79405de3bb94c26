// Reads the stamps of commands that have ended. It never waits for a command or flushes a queue.
#pragma once

#include "record/recorder/timing/commands.hpp"

namespace clwhy::recorder {

// A command's execution status. Some drivers flush a queue when asked for that, which would hide
// the program's missing flush; unless `may_flush`, this is false for a command that has not ended.
bool read_status(const Queue& queue, cl_event event, bool may_flush, cl_int& status);

enum class Harvest : uint8_t {
  quick,     // gives way to the program's threads, and stops where commands have not ended
  thorough,  // for when the program is about to see what the events keep alive
};

// On a thread of the program's: also lets go of the events.
void harvest(Queue& queue, Harvest how);

// On the watcher's thread: takes up the commands enqueued before `enqueued_before`, and puts the
// status of those still outstanding since `stuck_before` on record.
void harvest_overdue(Queue& queue, uint64_t enqueued_before, uint64_t stuck_before);

// The program has asked to hear when a memory object ends.
extern Relaxed<bool> awaits_destructors;

}  // namespace clwhy::recorder
