// For a program that is still running, where the other rules would be premature.
#pragma once

#include <vector>

#include "diagnose/finding.hpp"
#include "model/model.hpp"

namespace clwhy::diagnose {

// The `hang` findings, then those of bad handles, which may have led to them.
std::vector<Finding> explain_blocked_calls(const model::Model& model, model::Duration at_least);

}  // namespace clwhy::diagnose
