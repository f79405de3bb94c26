// What the two forms of `check` and `repro` share.
#pragma once

#include <cstdint>

#include "cli/command.hpp"
#include "record/collect/options.hpp"

namespace clwhy::cli {

// For every program that this process records from now on. The bits are trace::checks.
void switch_checks_on(uint32_t checks);

// `clwhy check TRACE`, once the checks are on.
int check_trace(const Arguments& arguments, uint32_t checks);

// Throws on a system that has no helper. `on_linux` is the command that takes the trace there.
void require_helper(std::string_view what, std::string_view on_linux = "");

// Reads the options of `check`, for a program that is about to be recorded.
void prepare_check(const Arguments& arguments, collect::RunOptions& options);

}  // namespace clwhy::cli
