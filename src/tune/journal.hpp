// What the trials have shown, in memory that outlives the child process which runs them. When a
// variant takes that process down, the next one makes the same choices, and finds their results
// here.
#pragma once

#include <atomic>
#include <span>

#include "experiment/engine/child.hpp"

namespace clwhy::tune {

struct Trial {
  // One that was `cut_short` was still running when the time for trials ended.
  enum class State : uint8_t { running, cut_short, passed, rejected };
  experiment::SharedText<1000> key;  // of its Candidate
  State state;
  bool matches_perturbed;
  double ns;
  double largest_error;  // within the tolerance
  experiment::SharedText<200> reason;

  void reject(std::string_view why) {
    state = State::rejected;
    reason.set(why);
  }
};

// All zeros at first. Trial 0 is the recorded launch.
struct Journal {
  static constexpr uint32_t capacity = 8192, nobody = UINT32_MAX, perturbing = UINT32_MAX - 1;

  std::atomic<uint32_t> count;
  uint32_t active;  // the trial to blame for a crash
  std::atomic<int64_t> deadline_ns;
  bool ends_a_phase;  // that deadline is no sign of a hang
  std::atomic<bool> confirming;
  bool has_standard;
  bool changes_nothing;                  // the recorded launch leaves all memory as it was
  experiment::SharedText<200> unsteady;  // how two runs of the recorded launch differ
  uint32_t perturbation;                 // of those in perturb.hpp, the first that may work
  double longest_start_ns;               // of a trial: from its build to its first launch's start
  Trial trials[capacity];

  std::span<const Trial> all() const { return {trials, count}; }
};

}  // namespace clwhy::tune
