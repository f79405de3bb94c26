// Gets drivers to name and qualify kernel arguments, which tells a kernel's reads from its writes.
//
// Most drivers need -cl-kernel-arg-info for that, which costs the program its hit in their cache of
// compiled kernels. So a build gets the option only if its source includes files: any other is all
// in the trace, and is read there. The option is kept from the program, along with any answers that
// only it made possible.
#pragma once

#include "record/recorder/calls/call.hpp"

namespace clwhy::recorder {

void note_new_program(const Call& call);

// Each forwards the call of that name.
uint64_t build_with_argument_info(Call& call);
uint64_t get_build_info(Call& call);
uint64_t get_argument_info(Call& call);

void reset_programs_after_fork();

}  // namespace clwhy::recorder
