// Any number of durations, in bounded memory.
#pragma once

#include <cstdint>
#include <vector>

#include "model/ids.hpp"

namespace clwhy::diagnose {

// Count, total and extremes are exact. Quantiles are too, up to `capacity` values; beyond that they
// come from an even sample, which is the same each time.
class Samples {
 public:
  static constexpr size_t capacity = 1024;

  void add(model::Duration value);
  std::vector<model::Duration> sorted() const;

  uint64_t count = 0;
  model::Duration total{}, min = model::Duration::max(), max{};

 private:
  std::vector<model::Duration> kept_;
  uint64_t random_ = 1;
};

}  // namespace clwhy::diagnose
