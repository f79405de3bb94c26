// The cases of example-performance, one for each rule about speed and timing.
#pragma once

#include <vector>

#include "common/cases.hpp"

namespace example {

std::vector<Case> late_cases();
std::vector<Case> waste_cases();
std::vector<Case> timing_cases();

// Launches `x[i] = x[i] / 2 + 1` over a buffer of floats. The kernel has been launched before.
Launch halve(Rig& rig, cl_mem data, size_t bytes);

}  // namespace example
