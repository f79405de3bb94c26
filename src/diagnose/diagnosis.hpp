// The whole analysis of one run; every report is drawn from this and the model.
#pragma once

#include <vector>

#include "diagnose/accounting/accounting.hpp"
#include "diagnose/accounting/schedule.hpp"
#include "diagnose/finding.hpp"
#include "diagnose/long/overview.hpp"
#include "diagnose/statistics.hpp"
#include "model/model.hpp"

namespace clwhy::diagnose {

// What is known of a run that was analysed in windows. Its model then has only a few of its calls:
// those around the findings, and the last.
struct Windows {
  uint64_t count = 0, spans = 0;
  bool has_lost_order = false;  // see trace::Census
  bool has_contents = false;
  model::Duration transfer_time{};  // on the device, of those that were timed
  Overview overview;
};

// A finding that a line of a suppression file names.
struct Suppressed {
  Finding finding;
  std::string file;
  size_t line = 0;
  std::string reason;  // the line's comment
};

struct Diagnosis {
  Statistics statistics;
  Schedule schedule;
  Accounting accounting;
  std::vector<Finding> findings;  // worst first; users number them from 1
  std::optional<Windows> windows;
  std::vector<Suppressed> suppressed;  // not among `findings`; see suppressions.hpp
};

// Of what the model covers. For a window, it leaves conclude() until after the merge.
Diagnosis diagnose(const model::Model& model);
// Words the findings' figures and gains, and ranks them.
void conclude(Diagnosis& diagnosis);

}  // namespace clwhy::diagnose
