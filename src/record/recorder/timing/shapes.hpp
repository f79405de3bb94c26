// Decides which commands to time under --timing=auto.
//
// An event can cost more than a tiny command does, yet nobody knows beforehand which command is
// long. So each shape (a call site, queue, kernel, work size and rough argument sizes) is timed
// until it has proved to be a flood of tiny commands, and from then on is sampled.
#pragma once

#include "record/recorder/calls/call.hpp"

namespace clwhy::recorder {

// Also notes the command's shape in `call.timing`.
bool is_worth_timing(Call& call);

void learn_duration(Shape& shape, uint32_t tag, uint64_t duration_ns);

}  // namespace clwhy::recorder
