// The whole analysis of one run; every report is drawn from this and the model.
#pragma once

#include <vector>

#include "diagnose/finding.hpp"
#include "diagnose/statistics.hpp"
#include "model/model.hpp"

namespace clwhy::diagnose {

struct Diagnosis {
  Statistics statistics;
  std::vector<Finding> findings;  // worst first; users number them from 1
};

Diagnosis diagnose(const model::Model& model);

}  // namespace clwhy::diagnose
