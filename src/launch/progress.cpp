#include "launch/progress.hpp"

#include "launch/command.hpp"

namespace clwhy::detail {

Progress::Progress(const std::shared_ptr<QueueState>& queue)
    : queue_(queue), out_of_order_(queue->out_of_order) {}

Place Progress::add(std::uint64_t follows) { return {++count_, follows}; }

void Progress::add_unwatched() {
  if (out_of_order_) {
    ++count_;
  } else {
    // No locked instruction, which would wait for the driver's writes to reach the device. A store
    // that another thread overwrites can only make a deferred release come early.
    unwatched_.store(count() + 1, std::memory_order_relaxed);
  }
}

void Progress::add_condition(const Place& command, const std::shared_ptr<EventState>& condition) {
  if (!condition->progress || condition->has_ended()) return;
  if (condition->progress.get() == this && condition->place.position <= command.follows) return;
  // A program that waits only through the C API must not make this grow for ever.
  constexpr std::size_t most_conditions = 4096;
  const std::lock_guard lock(mutex_);
  if (conditions_.size() == most_conditions) conditions_.erase(conditions_.begin());
  conditions_.emplace_hint(conditions_.end(), command.position,
                           Condition{condition, condition->progress, condition->place});
  has_conditions_.store(true, std::memory_order_release);
}

void Progress::end(const Place& command) {
  std::vector<Condition> met;
  end_here(command, met);
  while (!met.empty()) {
    const Condition condition = std::move(met.back());
    met.pop_back();
    if (const auto event = condition.event.lock()) event->ended = true;
    if (const auto queue = condition.queue.lock()) queue->end_here(condition.place, met);
  }
}

void Progress::end_here(const Place& command, std::vector<Condition>& met) {
  std::uint64_t known = ended_;
  std::uint64_t now = 0;
  do {
    now = std::max(known, command.follows);
    if (now + 1 == command.position) ++now;
  } while (now != known && !ended_.compare_exchange_weak(known, now));

  if (!has_conditions_) return;
  const std::lock_guard lock(mutex_);
  const auto take = [&](auto first, auto last) {
    for (auto at = first; at != last; ++at) met.push_back(std::move(at->second));
    conditions_.erase(first, last);
  };
  take(conditions_.lower_bound(command.position), conditions_.upper_bound(command.position));
  // An earlier command may have ended because one condition failed, with others still to come.
  if (events_may_fail) conditions_.erase(conditions_.begin(), conditions_.upper_bound(now));
  take(conditions_.begin(), conditions_.upper_bound(now));
  has_conditions_ = !conditions_.empty();
}

}  // namespace clwhy::detail
