// The whole analysis of one run; every report is drawn from this and the model.
#pragma once

#include <vector>

#include "diagnose/accounting/accounting.hpp"
#include "diagnose/accounting/schedule.hpp"
#include "diagnose/finding.hpp"
#include "diagnose/statistics.hpp"
#include "model/model.hpp"

namespace clwhy::diagnose {

struct Diagnosis {
  Statistics statistics;
  Schedule schedule;
  Accounting accounting;
  std::vector<Finding> findings;  // worst first; users number them from 1
};

Diagnosis diagnose(const model::Model& model);

}  // namespace clwhy::diagnose
