// Timed commands, from their enqueue until their stamps are on record. The recorder holds one
// reference to each one's event meanwhile.
#pragma once

#include "record/recorder/timing/queues.hpp"

namespace clwhy::recorder {

struct Command {
  Command* next;         // on its queue
  Command* next_shared;  // among the events that the program holds too
  Queue* queue;
  cl_event event;
  uint64_t ticket, number, enqueued_at;
  Shape* shape;
  uint32_t shape_tag;
  int32_t program_references;  // under the lock of its bucket
  int8_t reported_status;
  bool is_shared, is_stamped;
  Relaxed<bool> is_abandoned;  // the reference is gone, and the event must not be touched
};

// Past this, commands go untimed, so that memory stays bounded.
bool has_room_for_command(const Queue& queue);

// Takes the call's command in. `is_shared`: the program has the event too.
void track_command(const Call& call, cl_event event, bool is_shared);

// For commands that are off their queue's list, by the holder of its claim: first each one's event,
// then a chain of them.
void release_event_of(Command& command);
void retire_commands(Queue& queue, Command* first, uint64_t count);

// The program's dealings with events that the recorder may hold.
bool is_event_held(cl_event event);
void note_event_retained(cl_event event);
// Before the release is forwarded. One release too many meets no reference of ours, so that it
// fails as it would have.
void note_event_released(cl_event event);
// A wait flushes the event's queue, which is returned; null if the event is not held.
Queue* note_event_awaited(cl_event event);

void reset_commands_after_fork();

}  // namespace clwhy::recorder
