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

// CL_QUEUE_PROPERTIES as the program would see it.
cl_command_queue_properties visible_properties(const Library& library, cl_command_queue queue);

}  // namespace clwhy::recorder
