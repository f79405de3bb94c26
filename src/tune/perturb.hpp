// Other inputs that are likely to be as valid as the recorded ones. Test data is often so regular
// that a wrong index, or another rounding, gives the same output.
#pragma once

#include "experiment/launch/inputs.hpp"

namespace clwhy::tune {

// From 0, each milder than the last, for a kernel whose floats decide its indexes or its loops.
inline constexpr uint32_t perturbations = 2;

// By store; empty for one that stays as it is.
std::vector<std::string> perturbed(const experiment::Subject& subject,
                                   const experiment::Inputs& inputs, uint32_t perturbation);

}  // namespace clwhy::tune
