// Counts and totals by call and by kernel.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "diagnose/accounting/clock_check.hpp"
#include "model/model.hpp"

namespace clwhy::diagnose {

struct Spread {
  model::Duration total{}, min{}, median{}, p99{}, max{};
};
// Reorders `samples`. Of an even count, the median is the upper middle one.
Spread spread_of(std::vector<model::Duration>& samples);

struct CallStatistics {
  model::Api api{};
  uint64_t count = 0, failed = 0;
  model::Duration total{}, max{};
};

struct KernelStatistics {
  std::string name;
  uint64_t launches = 0, timed_launches = 0;
  Spread device;                      // over the timed launches
  model::Duration estimated_total{};  // with each other launch at its shape's median
  // Of a window, which has no median or p99 of its own: all. Of merged windows: evenly ranked ones.
  std::vector<model::Duration> runs;
  uint64_t untimed_launches = 0;  // those that the estimate is for
  bool sampled() const { return timed_launches && timed_launches < launches; }
};

struct Statistics {
  std::vector<CallStatistics> calls;      // most time first
  std::vector<KernelStatistics> kernels;  // most time first
  uint64_t launches = 0, timed_launches = 0;
  uint64_t call_count() const;
  model::Duration overhead{};  // an estimate of what recording added to the program's threads
};

void sort_statistics(Statistics& statistics);

// Of what the model covers. Launches on a device whose clock failed its check count as untimed.
Statistics compute_statistics(const model::Model& model, std::span<const ClockCheck> clocks = {});

}  // namespace clwhy::diagnose
