#include "diagnose/accounting/labels.hpp"

#include <algorithm>
#include <tuple>

namespace clwhy::diagnose {
namespace {

using namespace model;

std::optional<Part> part_of_stall(std::string_view rule) {
  if (rule == "first-use-migration" || rule == "pageable-transfer") return Part::transfers;
  if (rule == "private-memory-growth") return Part::allocation;
  if (rule == "unexplained-stall") return Part::unknown;
  return std::nullopt;
}

}  // namespace

Labels::Labels(const Model& model, const std::vector<Finding>& findings) : model_(model) {
  for (const Finding& finding : findings) {
    if (const auto part = part_of_stall(finding.rule))
      for (const Occurrence& occurrence : finding.occurrences) stalls_[occurrence.call] = *part;
    if (finding.rule == "launch-compile")
      for (const Occurrence& occurrence : finding.occurrences)
        compiling_[occurrence.command] = occurrence.cost;
    if (finding.rule != "first-touch" && finding.rule != "buffer-churn") continue;
    for (const auto* list : {&finding.occurrences, &finding.side_effects})
      for (const Occurrence& occurrence : *list)
        if (occurrence.change == Change::command_shorter)
          touching_[occurrence.command] = occurrence.cost;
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
