#include "diagnose/rules/late/activity.hpp"

#include <algorithm>

namespace clwhy::diagnose::late {

using namespace model;

Activity activity_around(const Model& model, CommandId command, Time from, Time to) {
  constexpr int most_searched = 64;
  const ProcessId process = model.threads[model.call_of(command).thread].process;
  const auto& all = model.evidence;
  const auto after = std::partition_point(all.begin(), all.end(), [&](const Evidence& seen) {
    return model.calls[seen.call].begin < to;
  });

  const Evidence *best = nullptr, *before = nullptr;
  Duration covered = (to - from) / 2;
  auto seen = after;
  for (int left = most_searched; seen != all.begin() && left; left--) {
    const Call& call = model.calls[(--seen)->call];
    if (model.threads[call.thread].process != process) continue;
    if (!before && call.end <= from) before = &*seen;
    const Duration overlap = std::min(call.end, to) - std::max(call.end - seen->span, from);
    if (overlap <= covered) continue;
    covered = overlap;
    best = &*seen;
  }
  Activity activity;
  if (best) {
    activity = {best->process_faults, best->libraries_loaded,
                best->process_user,   best->process_system,
                best->span,           best->call};
    if (model.calls[best->call].end >= to) return activity;
  }

  // For time in which the host was busy elsewhere, the totals before and after bound the counts.
  if (best) before = best;
  auto next = after;
  if (next != all.begin() && model.calls[std::prev(next)->call].end >= to) --next;
  if (!before || next == all.end() ||
      model.threads[model.calls[next->call].thread].process != process)
    return activity;
  const auto increase = [&](std::optional<uint64_t> Evidence::*total) -> std::optional<uint64_t> {
    if (!(before->*total) || !((*next).*total)) return std::nullopt;
    return *((*next).*total) - std::min(*(before->*total), *((*next).*total));
  };
  if (!best) activity.faults = increase(&Evidence::process_faults_total);
  // A compiled kernel is loaded last of all.
  if (const auto later = increase(&Evidence::libraries_loaded_total))
    activity.libraries_loaded = activity.libraries_loaded.value_or(0) + *later;
  return activity;
}

}  // namespace clwhy::diagnose::late
