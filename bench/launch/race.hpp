// Times rival ways to do the same work, in turns, so that a noisy machine treats them alike.
#pragma once

#include <functional>
#include <vector>

namespace clwhy::bench {

struct Runner {
  std::function<void()> start;   ///< Does the work once, or enqueues it.
  std::function<void()> finish;  ///< Waits for all that was started.
  double share = 1;              ///< Of the budget.
};

/// Each runner's seconds for one run: the lower quartile over batches of about 3 ms, which a busy
/// machine disturbs least. A runner has `rounds` batches, or as few as three if those would take
/// more than `budget` seconds.
std::vector<double> race(const std::vector<Runner>& runners, int rounds, double budget);

}  // namespace clwhy::bench
