// Which spans a page holds one by one. The others are merged into blocks.
#pragma once

#include <cstdint>
#include <vector>

#include "diagnose/diagnosis.hpp"

namespace clwhy::report {

// The occurrences of a finding that its card steps through: that of Finding::call, then the rest
// of the costliest, by time.
std::vector<diagnose::Occurrence> shown_occurrences(const diagnose::Finding& finding);

class Detail {
 public:
  // A span is a call, a command, a named range or a callback.
  static constexpr uint64_t default_limit = 1'200'000;

  Detail(const model::Model& model, const diagnose::Diagnosis& diagnosis, uint64_t limit);

  uint64_t spans() const { return spans_; }
  bool full() const { return grain_ == model::Duration::zero(); }
  // No block lasts much longer than this, and no span as long as this is merged.
  model::Duration grain() const { return grain_; }

  bool keeps(model::CallId id) const { return full() || calls_[id.index()]; }
  bool keeps(model::CommandId id) const { return full() || commands_[id.index()]; }
  // For anything else that has a time.
  bool keeps(model::Time begin, model::Time end) const;

 private:
  void keep(model::CallId id);
  void keep(model::CommandId id, int prerequisite_levels = 0);
  void keep_around(model::CallId id, size_t reach);
  void keep_findings(const diagnose::Diagnosis& diagnosis, size_t reach);
  void keep_long_and_near(const diagnose::Schedule& schedule);

  const model::Model& model_;
  uint64_t spans_, budget_;  // the second is for the neighbourhoods of findings
  model::Duration grain_{};
  std::vector<bool> calls_, commands_;
  std::vector<std::pair<model::Time, model::Time>> windows_;  // in the end, sorted and apart
};

}  // namespace clwhy::report
