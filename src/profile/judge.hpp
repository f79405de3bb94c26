// Puts the rules' suspicions to the test, and gives the verdict.
#pragma once

#include "profile/experiments.hpp"
#include "profile/measures.hpp"
#include "profile/profile.hpp"

namespace clwhy::profile {

using RunExperiments = std::function<std::vector<Outcome>(const std::vector<Experiment>&)>;

// Fills in the findings, the verdict and the figures. Without `run`, the device is not here, and
// the model has the last word. `run_time` is that of all the kernel's launches.
void judge(const Measures& measures, const RunExperiments& run, model::Duration run_time,
           Profile& profile, const diagnose::Suppressions& suppressions = {});

}  // namespace clwhy::profile
