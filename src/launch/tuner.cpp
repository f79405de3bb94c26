#include "launch/tuner.hpp"

#include <algorithm>

namespace clwhy::detail {
namespace {

// Each candidate costs a compilation, so a kernel must first show that it is worth a search.
constexpr std::uint64_t launches_before_probe = 16;
constexpr std::chrono::milliseconds work_before_search{100};
// After that, each trial's cost must be earned back: this much ordinary work for each unit of it.
constexpr int work_per_cost = 3;
// A driver that compiles for a launch does so before the start, but so does waiting for others.
constexpr std::chrono::milliseconds longest_compilation{250};

}  // namespace

opencl::SearchOptions search_options(std::chrono::nanoseconds run_time) {
  opencl::SearchOptions options;
  const unsigned factor = run_time < std::chrono::microseconds(500) ? 5 : 1;
  options.screening_rounds *= factor;
  options.final_rounds *= factor;
  options.confirming_rounds *= factor;
  return options;
}

Tuner::Tuner(DiskCache cache, std::string key, std::vector<Variant> candidates)
    : cache_(std::move(cache)),
      key_(std::move(key)),
      candidates_(std::move(candidates)),
      next_trial_(launches_before_probe),
      tried_(candidates_.size()) {
  settled_ = candidates_.size() == 1;
  const std::optional<std::string> stored = settled_ ? std::nullopt : cache_.load("variants", key_);
  // Matching it against the candidates means that no file can make a launch illegal.
  for (std::size_t index = 0; stored && index < candidates_.size(); ++index) {
    if (to_string(candidates_[index]) != *stored) continue;
    choice_ = index;
    settled_ = true;
  }
}

const Variant* Tuner::begin_trial() {
  if (settled() || busy_.test_and_set(std::memory_order_acquire)) return nullptr;
  ++launches_;
  if (pending_.event) collect();
  if (!pending_.event && !settled() && launches_ >= next_trial_)
    return &candidates_[search_ ? search_->next().value_or(0) : 0];
  busy_.clear(std::memory_order_release);
  return nullptr;
}

void Tuner::end_trial(Trial trial) {
  pending_ = std::move(trial);
  if (!pending_.event) report(std::nullopt);
  busy_.clear(std::memory_order_release);
}

void Tuner::collect() {
  using std::chrono::nanoseconds;
  Timing timing;
  try {
    const EventStatus status = pending_.event.status();
    if (status != EventStatus::complete && status != EventStatus::failed) return;
    timing = std::exchange(pending_.event, {}).timing();
  } catch (const Error&) {
    // Without timings to go by, the first guess stays, and is not remembered.
    pending_ = {};
    settled_ = true;
    return;
  }
  const nanoseconds run = std::max(timing.run, nanoseconds(1));
  if (!search_) {
    search_.emplace(candidates_.size(), search_options(run));
    usual_run_ = run;
    next_trial_ = work_before_search / run;
    return;
  }
  const std::size_t candidate = search_->next().value_or(0);
  nanoseconds cost = pending_.building + std::max(run - usual_run_, nanoseconds(0));
  if (candidate == 0) {
    usual_run_ = run;
    cost = {};
  } else if (!tried_[candidate]) {
    tried_[candidate] = true;
    cost += std::min<nanoseconds>(timing.submit_to_start, longest_compilation);
  }
  next_trial_ = launches_ + work_per_cost * cost / usual_run_;
  report(static_cast<double>(run.count()) / pending_.elements);
}

void Tuner::report(std::optional<double> time) {
  if (!search_ || (!time && search_->next() == 0U)) {
    settled_ = true;
    return;
  }
  search_->report(time);
  if (!search_->next()) settle(search_->result().winner);
}

void Tuner::settle(std::size_t winner) {
  choice_ = winner;
  settled_.store(true, std::memory_order_release);
  cache_.store("variants", key_, to_string(candidates_[winner]));
}

}  // namespace clwhy::detail
