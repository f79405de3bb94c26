// The state of the trials, in memory that outlives the child process which runs them. When a
// variant takes that process down, the next one goes on from here.
#pragma once

#include <atomic>

#include "experiment/engine/child.hpp"
#include "tune/geometry.hpp"

namespace clwhy::tune {

struct Trial {
  enum class State : uint8_t { untried, passed, rejected };
  uint32_t recipe;
  Geometry geometry;
  State state;
  double ns;
  experiment::SharedText<200> reason;

  void reject(std::string_view why) {
    state = State::rejected;
    reason.set(why);
  }
};

// All zeros at first. Trial 0 is the recorded launch.
struct SearchState {
  static constexpr uint32_t capacity = 8192;

  uint32_t count, planned_recipes;
  uint32_t active;  // the trial to blame for a crash
  std::atomic<int64_t> deadline_ns;
  std::atomic<uint32_t> tried;
  std::atomic<bool> confirming;
  bool finished;
  bool changes_nothing;                  // the recorded launch leaves all memory as it was
  experiment::SharedText<200> unsteady;  // how two runs of the recorded launch differ
  uint32_t winner;
  double speedup;
  Trial trials[capacity];

  void allow(model::Duration time) { deadline_ns = (experiment::steady_now() + time).count(); }
};

}  // namespace clwhy::tune
