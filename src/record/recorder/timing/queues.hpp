// The program's command queues, and the timed commands that are outstanding on each.
#pragma once

#include "record/recorder/calls/call.hpp"

namespace clwhy::recorder {

struct Command;

struct CommandList {
  Command *first, *last;
};

// Never freed. A released queue's record stays, since its events can still be asked about, until
// its handle or its room is needed again.
struct alignas(64) Queue {
  Relaxed<cl_command_queue> handle;
  Relaxed<const Library*> library;
  Relaxed<cl_device_id> device;
  Relaxed<int32_t> references;  // the program's
  Relaxed<bool> is_profiling;   // as the driver has it, unless it is switched off
  Relaxed<bool> hides_profiling;
  Relaxed<bool> is_out_of_order;
  Relaxed<bool> status_is_passive, events_fill_queue;
  Relaxed<uint32_t> crowded_commands;  // see has_room_for_event()

  // The added flag is off between sampled commands; see switch_profiling().
  Relaxed<bool> may_switch, is_switched_off;
  Relaxed<const Thread*> switcher;
  SpinLock switch_lock;

  // Timed commands are numbered from 1. The program has flushed those up to `flushed`.
  Relaxed<uint64_t> enqueued, flushed, retired;
  Relaxed<uint64_t> polled_at, enqueued_when_polled;

  SpinLock arrivals_lock;
  CommandList arrivals;
  Command* spares;  // retired, and kept to spare the program's heap our traffic
  uint32_t spare_count;
  // Whoever holds `claim` owns the rest. It is held across driver calls, so nobody waits long.
  SpinLock claim;
  Relaxed<bool> is_watched;  // the watcher holds it
  CommandList outstanding;
  uint64_t next_full_scan;  // the backlog at which an out-of-order queue is searched to its end

  // The list that the program passed, with its zero, if ours took its place.
  cl_queue_properties given_properties[17];
  bool has_given_properties, has_replaced_properties;

  uint64_t backlog() const {
    const uint64_t gone = retired;  // first, so that a race cannot make the result negative
    return enqueued - gone;
  }
};

// Null if there is no room. The record is not yet found under any handle.
Queue* reserve_queue();
// Makes it the record of `handle`, or gives it back if that is null.
void open_queue(Queue& queue, const Library& library, cl_command_queue handle);

Queue* search_queues(cl_command_queue handle);

[[gnu::always_inline]] inline Queue* find_queue(ThreadTiming& thread, cl_command_queue handle) {
  if (!handle) return nullptr;
  for (Queue* queue : thread.recent_queues)
    if (queue && queue->handle == handle) return queue;
  Queue* queue = search_queues(handle);
  if (!queue) return nullptr;
  std::memmove(thread.recent_queues + 1, thread.recent_queues,
               sizeof thread.recent_queues - sizeof queue);
  return thread.recent_queues[0] = queue;
}

struct QueueRange {
  Queue *first, *last;
  Queue* begin() const { return first; }
  Queue* end() const { return last; }
};
QueueRange all_queues();

void reset_queues_after_fork();

}  // namespace clwhy::recorder
