// The phone's half of `clwhy run --adb`: see record/collect/remote_run.hpp.
#pragma once

#include <string>

#include "record/collect/options.hpp"

namespace clwhy::board {

int run_for_adb(const std::string& folder, collect::RunOptions options);
int print_state_for_adb(const std::string& folder);

}  // namespace clwhy::board
