// Tries the causes on each slow call, from the most to the least specific evidence.
#include <algorithm>

#include "diagnose/rules/stall/stall.hpp"

namespace clwhy::diagnose {
namespace stall {
namespace {

CLWHY_GATHER_RULES(CLWHY_STALL_RULES)

// A plain wait seldom holds a lock, so any other call that covers a stall is likelier.
constexpr double waiting_rival_weight = 0.875;
// A rival may begin this much after the call.
constexpr Duration max_rival_lag = 100us;
constexpr double max_rival_lag_share = 0.1;

void explain(const Stall& stall) {
  for (Search* search : searches)
    if (search(stall)) return;
}

// Of `candidates`, the call of another thread in the same process that overlaps `id` most.
CallId rival_of(const Model& model, CallId id, std::span<const CallId> candidates) {
  const model::Call& call = model.calls[id];
  CallId best;
  Duration best_overlap{};
  for (const CallId other_id : candidates) {
    const model::Call& other = model.calls[other_id];
    if (other.thread == call.thread ||
        model.threads[other.thread].process != model.threads[call.thread].process)
      continue;
    Duration overlap = std::min(call.end, other.end) - std::max(call.begin, other.begin);
    if (other.action() == model::Action::wait) overlap = scaled(overlap, waiting_rival_weight);
    if (overlap <= best_overlap) continue;
    best = other_id;
    best_overlap = overlap;
  }
  return best;
}

void find_stalls(const Model& model, std::vector<Finding>& findings) {
  const auto is_suspect = [&](CallId id) {
    const model::Call& call = model.calls[id];
    return call.action() != model::Action::wait && !call.status && model.covers(id) &&
           (call.command() || call.duration() >= noticeable);
  };
  if (std::none_of(model.slow_calls.begin(), model.slow_calls.end(), is_suspect)) return;

  Inquiry inquiry(model);
  std::vector<CallId> overlapping;
  auto next = model.slow_calls.begin();
  for (const CallId id : model.slow_calls) {
    const model::Call& call = model.calls[id];
    for (; next != model.slow_calls.end() &&
           model.calls[*next].begin <=
               call.begin + std::min(scaled(call.duration(), max_rival_lag_share), max_rival_lag);
         ++next)
      overlapping.push_back(*next);
    std::erase_if(overlapping, [&](CallId other) { return model.calls[other].end <= call.begin; });
    if (is_suspect(id)) explain(Stall(inquiry, id, rival_of(model, id, overlapping)));
  }
  std::vector<Finding> found;
  inquiry.groups.finish(found);
  for (Finding& finding : found)
    if (!falls_short(model, finding, noticeable)) findings.push_back(std::move(finding));
}

}  // namespace
}  // namespace stall

extern const Family stall_family = {"A call stalled", stall::rules, stall::find_stalls};

}  // namespace clwhy::diagnose
