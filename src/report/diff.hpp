// The comparison of two runs, on a terminal and as JSON.
#pragma once

#include "diagnose/compare/comparison.hpp"
#include "report/page.hpp"

namespace clwhy::report {

struct DiffSide {
  diagnose::Digest digest;
  std::string headline;
  std::vector<std::pair<std::string, std::string>> system;  // label and value
};
DiffSide diff_side(const model::Model& model, const diagnose::Diagnosis& diagnosis);

struct SystemChange {
  std::string label, before, after;  // a value that one side lacks is empty
};

struct Diff {
  DiffSide before, after;
  diagnose::Comparison comparison;
  std::vector<SystemChange> system;
  std::optional<double> threshold;
  std::vector<std::string> regressions;  // above the threshold, or of any size without one

  // An incomplete trace lacks calls and times, so no figure of it can be judged against another.
  bool conclusive() const { return before.digest.run.complete() && after.digest.run.complete(); }
};
Diff make_diff(DiffSide before, DiffSide after, std::optional<double> threshold);

void write_diff(Page& page, const Diff& diff);
std::string diff_json_text(const Diff& diff);

}  // namespace clwhy::report
