// Adds CL_QUEUE_PROFILING_ENABLE to the program's queues, and keeps the program from noticing.
// Each function that takes a call forwards it.
#pragma once

#include "record/recorder/calls/call.hpp"

namespace clwhy::recorder {

// Leaves the record that it reserved for the queue in `call.timing.queue`.
uint64_t create_profiling_queue(Call& call);

uint64_t get_queue_info(Call& call);
uint64_t set_queue_property(Call& call);
uint64_t get_profiling_info(Call& call);

// Before a command on a queue that `may_switch`. The flag belongs to the queue, so it stays on for
// good once a second thread enqueues there.
void switch_profiling(Queue& queue, const Thread& thread, bool on);
void stop_switching(Queue& queue);

// CL_QUEUE_PROPERTIES as the program would see it.
cl_command_queue_properties visible_properties(const Library& library, cl_command_queue queue);

}  // namespace clwhy::recorder
