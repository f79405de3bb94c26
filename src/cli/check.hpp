// What the two forms of `check` and `repro` share.
#pragma once

#include <cstdint>

#include "cli/command.hpp"

namespace clwhy::cli {

// For every program that this process records from now on. The bits are trace::checks.
void switch_checks_on(uint32_t checks);

// `clwhy check TRACE`, once the checks are on.
int check_trace(const Arguments& arguments, uint32_t checks);

}  // namespace clwhy::cli
