// Gets drivers to name and qualify kernel arguments, which tells a kernel's reads from its writes.
//
// Where the driver may need it, the program's own build gets -cl-kernel-arg-info: a second build
// would double the wait, and on some drivers would wait for the device too. The option is then
// kept from the program, along with any answers that only it made possible.
#pragma once

#include "recorder/calls/call.hpp"

namespace clwhy::recorder {

void note_new_program(const Call& call);

// Each forwards the call of that name.
uint64_t build_with_argument_info(Call& call);
uint64_t get_build_info(Call& call);
uint64_t get_argument_info(Call& call);

void reset_programs_after_fork();

}  // namespace clwhy::recorder
