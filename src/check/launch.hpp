// Launches a twin in place of the program's kernel.
#pragma once

#include "check/call.hpp"

namespace clwhy::check {

// Makes the call. If no twin can run, the program's kernel does, and the trace says why.
void launch(Call& call);

}  // namespace clwhy::check
