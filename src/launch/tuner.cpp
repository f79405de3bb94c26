#include "launch/tuner.hpp"

#include <algorithm>

namespace clwhy::detail {
namespace {

// Each candidate costs a compilation, so a kernel must first show that it is worth a search.
constexpr std::uint64_t launches_before_probe = 16;
constexpr std::chrono::milliseconds work_before_search{100};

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
      next_trial_(launches_before_probe) {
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
  if (pending_) collect();
  if (!pending_ && !settled() && launches_ >= next_trial_)
    return &candidates_[search_ ? search_->next().value_or(0) : 0];
  busy_.clear(std::memory_order_release);
  return nullptr;
}

void Tuner::end_trial(Event timed, double elements) {
  pending_ = std::move(timed);
  pending_elements_ = elements;
  if (!pending_) report(std::nullopt);
  busy_.clear(std::memory_order_release);
}

void Tuner::collect() {
  std::chrono::nanoseconds run{};
  try {
    const Status status = pending_.status();
    if (status != Status::complete && status != Status::failed) return;
    run = std::max(std::exchange(pending_, {}).timing().run, std::chrono::nanoseconds(1));
  } catch (const Error&) {
    // Without timings to go by, the first guess stays, and is not remembered.
    pending_ = {};
    settled_ = true;
    return;
  }
  if (search_) return report(static_cast<double>(run.count()) / pending_elements_);
  search_.emplace(candidates_.size(), search_options(run));
  next_trial_ = work_before_search / run;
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
