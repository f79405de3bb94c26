// Puts on record the files that a build may include, as they are just before it.
#pragma once

#include "record/recorder/calls/call.hpp"

namespace clwhy::recorder::headers {

// A source's directives are kept for as long as its program can be built: asking the driver for
// them would mean trusting a handle.
void note_new_program(const Call& call);
void count_reference(uint64_t program, int32_t change);

void before_build(Call& call);

void reset_after_fork();

}  // namespace clwhy::recorder::headers
