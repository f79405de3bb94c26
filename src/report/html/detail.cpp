#include "report/html/detail.hpp"

#include <algorithm>

#include "report/export/tracks.hpp"

namespace clwhy::report {

std::vector<diagnose::Occurrence> shown_occurrences(const diagnose::Finding& finding) {
  constexpr size_t most = 100;
  const auto& all = finding.occurrences;
  std::vector<const diagnose::Occurrence*> order;
  order.reserve(all.size());
  for (const auto& occurrence : all) order.push_back(&occurrence);
  const auto rank = [&finding](const diagnose::Occurrence* occurrence) {
    return std::tuple(occurrence->call != finding.call, -occurrence->cost, occurrence);
  };
  const auto last = order.begin() + static_cast<ptrdiff_t>(std::min(order.size(), most));
  std::partial_sort(order.begin(), last, order.end(),
                    [&rank](auto* a, auto* b) { return rank(a) < rank(b); });
  if (!order.empty()) std::sort(order.begin() + 1, last);

  std::vector<diagnose::Occurrence> shown;
  if (finding.call && (order.empty() || order[0]->call != finding.call))
    shown.push_back({finding.call});
  std::transform(order.begin(), last, std::back_inserter(shown), [](auto* kept) { return *kept; });
  return shown;
}

Detail::Detail(const model::Model& model, const diagnose::Diagnosis& diagnosis, uint64_t limit)
    : model_(model),
      spans_(model.calls.size() + model.commands.size() + model.ranges.size() +
             model.callbacks.size()),
      budget_(limit / 3) {
  if (diagnosis.windows) {  // the model is a selection already
    spans_ = diagnosis.windows->spans;
    grain_ = diagnosis.windows->overview.grain();
    calls_.resize(model.calls.size(), true);
    commands_.resize(model.commands.size(), true);
    windows_ = {{model::Time::min(), model::Time::max()}};
    return;
  }
  if (spans_ <= limit) return;
  // Blocks and long spans take another tenth or so of the limit.
  const uint64_t tracks = model.threads.size() + model.queues.size() + 1;
  const auto blocks = static_cast<int64_t>(std::max<uint64_t>(limit / 10 / tracks, 50));
  grain_ = std::max(model.run.wall() / blocks, model::Duration(1));
  calls_.resize(model.calls.size());
  commands_.resize(model.commands.size());

  const size_t reach = std::clamp<size_t>(limit / 100, 10, 2000);
  keep_findings(diagnosis, reach);
  if (!model.calls.empty()) {
    keep_around(model::CallId(std::min(model.past.calls, model.calls.size() - 1)), reach);
    keep_around(model::CallId(model.calls.size() - 1), reach);
  }
  std::sort(windows_.begin(), windows_.end());
  size_t merged = 0;
  for (const auto& window : windows_) {
    if (merged && window.first <= windows_[merged - 1].second)
      windows_[merged - 1].second = std::max(windows_[merged - 1].second, window.second);
    else
      windows_[merged++] = window;
  }
  windows_.resize(merged);
  budget_ += limit / 10;
  keep_long_and_near(diagnosis.schedule);
}

bool Detail::keeps(model::Time begin, model::Time end) const {
  if (end - begin >= grain_) return true;
  const auto window = std::partition_point(windows_.begin(), windows_.end(),
                                           [begin](const auto& w) { return w.second < begin; });
  return window != windows_.end() && window->first <= end;
}

void Detail::keep(model::CallId id) {
  if (!id || calls_[id.index()]) return;
  calls_[id.index()] = true;
  budget_ -= budget_ > 0;
  keep(model_.calls[id].command());
}

void Detail::keep(model::CommandId id, int prerequisite_levels) {
  if (!id) return;
  budget_ -= budget_ > 0 && !commands_[id.index()];
  commands_[id.index()] = true;
  keep(model_.commands[id].call);
  int room = prerequisite_levels ? 8 : 0;
  model_.for_each_prerequisite(id, [&](model::CommandId earlier) {
    if (room-- > 0) keep(earlier, prerequisite_levels - 1);
  });
}

void Detail::keep_around(model::CallId id, size_t reach) {
  if (!id) return;
  const size_t first = id.index() - std::min<size_t>(id.index(), reach);
  const size_t last = std::min(id.index() + reach, model_.calls.size() - 1);
  for (size_t i = first; i <= last; i++) keep(model::CallId(i));
  windows_.emplace_back(model_.calls[model::CallId(first)].begin,
                        model_.calls[model::CallId(last)].end);
}

// Each finding's main occurrence comes first, and the widest; the rest share what is left.
void Detail::keep_findings(const diagnose::Diagnosis& diagnosis, size_t reach) {
  const auto keep_occurrence = [this](const diagnose::Occurrence& occurrence, size_t calls) {
    keep(occurrence.call);
    if (budget_) keep_around(occurrence.call, calls);
    for (const model::CommandId command : {occurrence.command, occurrence.other}) {
      keep(command, budget_ ? 2 : 0);
      if (command && budget_) keep_around(model_.commands[command].call, calls);
    }
  };
  std::vector<diagnose::Occurrence> rest;
  for (const diagnose::Finding& finding : diagnosis.findings) {
    const auto shown = shown_occurrences(finding);
    if (shown.empty()) continue;
    keep_occurrence(shown.front(), reach);
    rest.insert(rest.end(), shown.begin() + 1, shown.end());
  }
  for (const diagnose::Occurrence& occurrence : rest)
    if (budget_) keep_occurrence(occurrence, reach / 20);
}

void Detail::keep_long_and_near(const diagnose::Schedule& schedule) {
  for (const model::CommandId id : model_.commands.ids()) {
    if (!queue_index(model_, id) || !seen_to_finish(model_, id)) continue;
    const auto& span = schedule[id];
    if (span.run() >= grain_ || (budget_ && keeps(span.start, span.end))) keep(id);
  }
  for (const model::CallId id : model_.calls.ids())
    if (model_.calls[id].duration() >= grain_) keep(id);
}

}  // namespace clwhy::report
