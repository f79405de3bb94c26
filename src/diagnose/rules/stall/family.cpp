// Tries the causes on each slow call, from the most to the least specific evidence.
#include <algorithm>

#include "diagnose/rules/stall/stall.hpp"

namespace clwhy::diagnose {
namespace stall {
namespace {

constexpr const Rule* stall_rules[] = {
    &first_use_migration, &printf_launch,          &private_memory_growth, &queue_full,
    &pageable_transfer,   &waits_for_earlier_work, &implicit_sync,         &thread_contention,
    &descheduled,         &inline_execution,       &unexplained_stall};

bool explain(const Stall& stall) {
  if (find_waits_for_earlier_work(stall)) return true;
  if (stall.duration < noticeable) return find_inline_execution(stall) || find_queue_full(stall);
  // A thread that is off its core, or behind a lock, also sees device work end meanwhile, so those
  // go first where they account for the whole call, and last where they only may.
  return find_inline_execution(stall) || find_descheduled(stall, true) ||
         find_thread_contention(stall, true) || find_printf_launch(stall) ||
         find_private_memory_growth(stall) || find_first_use_migration(stall) ||
         find_pageable_transfer(stall) || find_queue_full(stall) || find_implicit_sync(stall) ||
         find_descheduled(stall, false) || find_thread_contention(stall, false) ||
         find_unexplained_stall(stall);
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
    // A plain wait seldom holds a lock, so any other call that covers this one is likelier.
    if (other.action() == model::Action::wait) overlap -= overlap / 8;
    if (overlap <= best_overlap) continue;
    best = other_id;
    best_overlap = overlap;
  }
  return best;
}

void find_stalls(const Model& model, std::vector<Finding>& findings) {
  const auto is_suspect = [&](CallId id) {
    const model::Call& call = model.calls[id];
    return call.action() != model::Action::wait && !call.status &&
           (call.command() || call.duration() >= noticeable);
  };
  if (std::none_of(model.slow_calls.begin(), model.slow_calls.end(), is_suspect)) return;

  Inquiry inquiry(model);
  std::vector<CallId> overlapping;
  auto next = model.slow_calls.begin();
  for (const CallId id : model.slow_calls) {
    const model::Call& call = model.calls[id];
    for (; next != model.slow_calls.end() &&
           model.calls[*next].begin <= call.begin + std::min<Duration>(call.duration() / 10, 100us);
         ++next)
      overlapping.push_back(*next);
    std::erase_if(overlapping, [&](CallId other) { return model.calls[other].end <= call.begin; });
    if (is_suspect(id)) explain(Stall(inquiry, id, rival_of(model, id, overlapping)));
  }
  std::vector<Finding> found;
  inquiry.folder.finish(found);
  for (Finding& finding : found)
    if (finding.cost >= noticeable) findings.push_back(std::move(finding));
}

}  // namespace
}  // namespace stall

extern const Family stall_family = {"A call stalled", stall::stall_rules, stall::find_stalls};

}  // namespace clwhy::diagnose
