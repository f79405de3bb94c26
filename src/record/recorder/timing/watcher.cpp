#include "record/recorder/timing/watcher.hpp"

#include <algorithm>

#include "record/recorder/timing/harvest.hpp"

namespace clwhy::recorder {
namespace {

constexpr uint64_t watch_interval_ns = 100'000'000, stuck_command_ns = 500'000'000;

// Statuses must be on record by the time that the collector looks into a hang.
uint64_t within_hang_limit(uint64_t span_ns) {
  const uint64_t limit = settings().hang_after_ns;
  return limit ? std::clamp<uint64_t>(limit / 4, 1'000'000, span_ns) : span_ns;
}

}  // namespace

void watch_until(bool (*is_over)(uint64_t rest_ns)) {
  local().inside = true;
  const uint64_t interval_ns = within_hang_limit(watch_interval_ns);
  const uint64_t stuck = ns_to_ticks(within_hang_limit(stuck_command_ns));
  // A busy program reads its own stamps sooner than this, and is left alone.
  for (uint64_t before = ticks(); !is_over(interval_ns);) {
    const uint64_t now = ticks();
    for (Queue& queue : all_queues()) harvest_overdue(queue, before, now > stuck ? now - stuck : 1);
    before = now;
  }
  for (Queue& queue : all_queues()) harvest_overdue(queue, UINT64_MAX, 0);
  local().inside = false;  // the last thread runs the program's exit handlers
}

}  // namespace clwhy::recorder
