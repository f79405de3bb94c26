#include "diagnose/accounting/labels.hpp"

#include <algorithm>
#include <tuple>

#include "diagnose/rule.hpp"

namespace clwhy::diagnose {

using namespace model;

Labels::Labels(const Model& model, const std::vector<Finding>& findings) : model_(model) {
  for (const Finding& finding : findings) {
    const Rule& rule = rule_of(finding);
    if (!rule.part) continue;
    for (const auto* list : {&finding.occurrences, &finding.side_effects})
      for (const Occurrence& each : *list) {
        if (rule.measure == CostInterval::call)
          stalls_[each.call] = *rule.part;
        else if (rule.part == Part::launch_compile)
          compiling_[each.command] = each.cost;
        else if (each.change == Change::command_shorter)
          touching_[each.command] = each.cost;
      }
  }
  for (const OwnWork& work : model.own_work) own_work_.push_back(&work);
  std::sort(own_work_.begin(), own_work_.end(), [](const OwnWork* a, const OwnWork* b) {
    return std::tie(a->thread, a->begin) < std::tie(b->thread, b->begin);
  });
}

Part Labels::of_call(CallId id) const {
  const Call& call = model_.calls[id];
  if (call.duration() >= Model::slow_call)
    if (const auto found = stalls_.find(id); found != stalls_.end()) return found->second;
  return part_of(model_, call);
}

std::vector<const OwnWork*> Labels::own_work(ThreadId thread, Time from, Time to) const {
  auto next = std::partition_point(own_work_.begin(), own_work_.end(), [&](const OwnWork* work) {
    return std::tie(work->thread, work->begin) < std::tie(thread, to);
  });
  std::vector<const OwnWork*> found;
  while (next != own_work_.begin() && (*--next)->thread == thread && (*next)->end > from)
    found.push_back(*next);
  return found;
}

}  // namespace clwhy::diagnose
