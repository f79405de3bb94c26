// `run --adb` and `recover --adb`.
#pragma once

#include "cli/command.hpp"
#include "record/collect/options.hpp"

namespace clwhy::cli {

// Both give the status to exit with.
int run_on_phone(const Arguments& arguments, const collect::RunOptions& options);
int fetch_traces_left_on_phone(const Arguments& arguments);

}  // namespace clwhy::cli
