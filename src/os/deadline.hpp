// A time by which a piece of work must end, however many child processes it starts.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

namespace clwhy::os {

// While one exists, os/child.hpp stops every child that runs past it. An inner one can only be
// earlier.
class Deadline {
 public:
  // On the steady clock.
  explicit Deadline(std::chrono::nanoseconds time) : outer_(current_) {
    current_ = std::min<int64_t>(outer_, time.count());
  }
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline() { current_ = outer_; }

  static bool has_passed() {
    return std::chrono::steady_clock::now().time_since_epoch() > std::chrono::nanoseconds(current_);
  }

 private:
  static inline std::atomic<int64_t> current_ = INT64_MAX;
  int64_t outer_;
};

}  // namespace clwhy::os
