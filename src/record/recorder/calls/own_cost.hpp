// The recorder's measure of its own cost, from which the summary estimates the overhead.
#pragma once

#include "record/recorder/entry/library.hpp"
#include "record/recorder/transport/stream.hpp"

namespace clwhy::recorder {

// Also names the library that the program calls.
void write_call_cost(Stream& stream, const Library& library);

// Reading `commands` commands' stamps and letting go of their events took `duration` ticks.
void add_timing_cost(Stream& stream, uint64_t duration, uint64_t commands);
void write_timing_cost(Stream& stream);

}  // namespace clwhy::recorder
