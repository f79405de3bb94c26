#include "report/html/lanes.hpp"

#include <algorithm>

namespace clwhy::report {

Lanes::Track Lanes::track(std::string_view name, std::string_view note) {
  return tracks_.add(pack_.string(name), pack_.string(note));
}

void Lanes::counter(Track track, const Counter& counter, std::string_view unit) {
  if (counter.steps.empty()) return;
  counters_.add(track, pack_.string(unit), counter.estimated, steps_.size());
  // Where spans are merged, a grain keeps its peak and its last value.
  const auto& steps = counter.steps;
  for (auto from = steps.begin(), to = from; from != steps.end(); from = to) {
    for (++to; to != steps.end() && to->time - from->time < detail_.grain();) ++to;
    const auto last = to - 1;
    const auto peak =
        std::max_element(from, to, [](const auto& a, const auto& b) { return a.value < b.value; });
    const bool detailed = detail_.keeps(from->time, last->time);
    for (auto step = from; step != to; ++step)
      if (step == peak || step == last || (detailed && detail_.keeps(step->time, step->time)))
        steps_.add(step->time, step->value);
  }
}

Lanes::Lane Lanes::place(Track track, Role role, model::Time begin, model::Time end) {
  // A queue may hold thousands of waiting commands: its depth shows those that find no lane.
  const uint32_t limit = role == Role::wait ? 6 : 16;
  auto found = groups_.find({track, role});
  if (found == groups_.end())
    found = groups_.emplace(std::pair(track, role), Group{LanePacker(limit)}).first;
  Group& group = found->second;
  const uint32_t index = group.packer.place(begin, end).lane;
  if (index == group.lanes.size()) {
    group.lanes.push_back(lanes_.add(track, static_cast<int>(role)));
    blocks_.emplace_back();
  }
  return group.lanes[index];
}

void Lanes::mark(Lane lane, const Span& span) {
  pass(lane);
  marks_.add(lane, span.begin, span.end - span.begin, span.name, span.style, 0, 0);
}

void Lanes::merge(Lane lane, const Span& span) {
  Block& block = blocks_[lane];
  if (block.count && span.end - block.span.begin > detail_.grain()) pass(lane);
  const model::Duration duration = span.end - span.begin;
  if (!block.count++) block.span = span;
  if (duration > block.longest) {
    block.longest = duration;
    block.span.name = span.name;
    block.span.style = span.style;
  }
  block.span.end = std::max(block.span.end, span.end);
  block.busy += duration;
}

void Lanes::pass(Lane lane) {
  if (!blocks_[lane].count) return;
  const auto [span, busy, longest, count] = std::exchange(blocks_[lane], {});
  block(lane, span, count, busy);
}

void Lanes::block(Lane lane, const Span& span, uint64_t count, model::Duration busy) {
  marks_.add(lane, span.begin, span.end - span.begin, span.name, span.style,
             static_cast<int64_t>(count), busy);
}

void Lanes::finish() {
  for (Lane lane = 0; lane < blocks_.size(); lane++) pass(lane);
}

}  // namespace clwhy::report
