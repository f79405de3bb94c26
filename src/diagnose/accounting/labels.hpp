// Which part a stretch of time belongs to, with what the findings know about it.
#pragma once

#include <unordered_map>
#include <vector>

#include "diagnose/accounting/graph.hpp"
#include "diagnose/finding.hpp"

namespace clwhy::diagnose {

class Labels {
 public:
  Labels(const model::Model& model, const std::vector<Finding>& findings);

  Part of_call(model::CallId id) const;
  // How much of a command's delay went on compiling, and of its run on first touches of memory.
  model::Duration compiling(model::CommandId id) const { return find(compiling_, id); }
  model::Duration touching(model::CommandId id) const { return find(touching_, id); }
  // What the recorder did on a thread between two times, latest first.
  std::vector<const model::OwnWork*> own_work(model::ThreadId thread, model::Time from,
                                              model::Time to) const;

 private:
  using Costs = std::unordered_map<model::CommandId, model::Duration>;
  static model::Duration find(const Costs& costs, model::CommandId id) {
    if (costs.empty()) return {};
    const auto found = costs.find(id);
    return found == costs.end() ? model::Duration() : found->second;
  }

  const model::Model& model_;
  std::unordered_map<model::CallId, Part> stalls_;
  Costs compiling_, touching_;
  std::vector<const model::OwnWork*> own_work_;  // by thread, then time
};

}  // namespace clwhy::diagnose
