#pragma once

#include "launch/state.hpp"
#include "opencl/search.hpp"

namespace clwhy::detail {

struct Trial {
  Event event;  ///< It must have a timing, or be empty if the variant cannot run.
  double elements = 0;
  std::chrono::nanoseconds building{};
};

/// Chooses the variant of one kernel for one class of sizes, from the program's own launches: each
/// of them runs once, and now and then one is timed. Any thread may use it.
class Tuner {
 public:
  /// Starts from the remembered winner if there is one, and else from the first candidate.
  Tuner(DiskCache cache, std::string key, std::vector<Variant> candidates);

  const std::vector<Variant>& candidates() const { return candidates_; }
  const Variant& choice() const { return candidates_[choice_.load(std::memory_order_relaxed)]; }
  bool settled() const { return settled_.load(std::memory_order_acquire); }

  /// Counts a launch. If it should be timed, says with which variant; the caller must then call
  /// `end_trial`. Never waits.
  const Variant* begin_trial();
  void end_trial(Trial trial);
  /// Instead of `end_trial`, for a launch that could not be timed after all.
  void skip_trial() { busy_.clear(std::memory_order_release); }

  /// Ends the search, and remembers the winner on disk.
  void settle(std::size_t winner);

 private:
  void collect();
  void report(std::optional<double> time);

  const DiskCache cache_;
  const std::string key_;
  const std::vector<Variant> candidates_;
  std::atomic<std::size_t> choice_{0};
  std::atomic<bool> settled_{false};

  /// Guards the rest. Not a mutex: a launch from a callback may come while its thread holds it.
  std::atomic_flag busy_ = ATOMIC_FLAG_INIT;
  std::uint64_t launches_ = 0;
  std::uint64_t next_trial_;
  std::optional<opencl::Search> search_;
  Trial pending_;
  std::chrono::nanoseconds usual_run_{};
  std::vector<bool> tried_;
};

/// More rounds for launches so short that they are cheap and noisy.
opencl::SearchOptions search_options(std::chrono::nanoseconds run_time);

}  // namespace clwhy::detail
