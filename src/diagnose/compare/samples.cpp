#include "diagnose/compare/samples.hpp"

#include <algorithm>

namespace clwhy::diagnose {

void Samples::add(model::Duration value) {
  count++;
  total += value;
  min = std::min(min, value);
  max = std::max(max, value);
  if (kept_.size() < capacity) return kept_.push_back(value);
  random_ = random_ * 6364136223846793005U + 1442695040888963407U;
  if (const uint64_t slot = (random_ >> 24) % count; slot < capacity) kept_[slot] = value;
}

std::vector<model::Duration> Samples::sorted() const {
  std::vector<model::Duration> values = kept_;
  std::sort(values.begin(), values.end());
  return values;
}

}  // namespace clwhy::diagnose
