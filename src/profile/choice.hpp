// Which launches of a run are worth a profile.
#pragma once

#include "diagnose/statistics.hpp"

namespace clwhy::profile {

// Those that hold most of the device's time, the heaviest first.
std::vector<std::string> hot_kernels(const diagnose::Statistics& statistics);

// The number of the kernel's first launch that took about as long as those that most of its time
// went to. Empty if none was timed.
std::optional<uint64_t> typical_launch(const model::Model& model, const std::string& kernel);

}  // namespace clwhy::profile
