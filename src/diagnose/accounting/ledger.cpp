#include "diagnose/accounting/ledger.hpp"

#include <algorithm>
#include <unordered_map>

namespace clwhy::diagnose {

using namespace model;

Ledger::Ledger(const Model& model)
    : now_(std::max(model.run.end, Time())), from_(model.run.from), until_(model.run.last()) {
  accounting_.wall = model.run.wall();
  if (2 * (model.calls.size() + model.commands.size()) > Accounting::max_segments)
    grain_ = accounting_.wall / (Accounting::max_segments / 2 - 1);
  list_phases(model);
}

void Ledger::list_phases(const Model& model) {
  std::unordered_map<std::string_view, uint32_t> by_name;
  for (const Range& range : model.ranges) {
    if (range.end < from_ || range.begin >= model.run.until) continue;
    const auto [entry, is_new] = by_name.emplace(range.name, by_name.size());
    if (is_new) accounting_.phases.push_back({.name = range.name, .depth = range.depth});
    accounting_.phases[entry->second].count += range.begin >= from_ || !model.run.is_window;
    const Time begin = std::clamp(range.begin, from_, until_);
    const Time end = std::clamp(range.end, begin, until_);
    if (begin == end) continue;
    boundaries_.push_back({begin, entry->second, false});
    boundaries_.push_back({end, entry->second, true});
  }
  std::sort(boundaries_.begin(), boundaries_.end(),
            [](const Boundary& a, const Boundary& b) { return a.time < b.time; });
  open_ranges_.resize(accounting_.phases.size());
}

void Ledger::book(Segment step) {
  step.begin = std::max(step.begin, from_);
  step.end = std::min(now_, until_);
  now_ = std::min(now_, step.begin);
  if (step.begin >= step.end) return;
  accounting_.parts[step.part] +=
      (boundaries_.empty() ? step.end : cross_boundaries(step)) - step.begin;
  if (step.estimated) accounting_.estimated += step.end - step.begin;
  add_to_path(step);
}

// A phase gets the totals at which its ranges close, less those at which they open. Ranges of one
// name that overlap, on several threads, count once.
// Gives the time down to which it has booked the step.
Time Ledger::cross_boundaries(const Segment& step) {
  Time booked = step.end;
  for (; !boundaries_.empty() && boundaries_.back().time >= step.begin; boundaries_.pop_back()) {
    const Boundary& boundary = boundaries_.back();
    accounting_.parts[step.part] += booked - boundary.time;
    booked = boundary.time;
    uint32_t& open = open_ranges_[boundary.phase];
    if (boundary.is_end ? open++ != 0 : --open != 0) continue;
    Parts& parts = accounting_.phases[boundary.phase].parts;
    for (const Part each : all_parts)
      parts[each] += boundary.is_end ? -accounting_.parts[each] : accounting_.parts[each];
  }
  return booked;
}

void Ledger::add_to_path(const Segment& step) {
  const Duration length = step.end - step.begin;
  if (length >= grain_) {
    close_bundle();
    accounting_.path.push_back(step);
    return;
  }
  if (!bundled_steps_++) bundle_.end = step.end;
  bundle_.begin = step.begin;
  bundled_[step.part] += length;
  if (length > longest_.end - longest_.begin) longest_ = step;
  if (bundle_.end - bundle_.begin >= grain_) close_bundle();
}

void Ledger::close_bundle() {
  if (!bundled_steps_) return;
  Segment& merged = accounting_.path.emplace_back(longest_);
  merged.begin = bundle_.begin;
  merged.end = bundle_.end;
  merged.part = bundled_.largest();
  merged.merged = bundled_steps_ > 1;
  bundled_ = {};
  longest_ = {};
  bundled_steps_ = 0;
}

Accounting Ledger::finish() {
  close_bundle();
  std::reverse(accounting_.path.begin(), accounting_.path.end());
  return std::move(accounting_);
}

}  // namespace clwhy::diagnose
