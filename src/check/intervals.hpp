// The values that a kernel's indexes may take in one launch, by interval arithmetic.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>

#include "kernel/formulas.hpp"

namespace clwhy::check {

struct LaunchValues {
  std::array<size_t, 3> offset, global, local;  // the last is zeros if the driver chooses it
  std::map<uint32_t, std::string> numbers;      // the arguments' bytes, from 0
  std::map<uint32_t, uint64_t> sizes;           // of the memory ahead of each pointer, from 1
  std::set<uint32_t> written;  // the pointers whose memory is written whole, likewise

  bool operator==(const LaunchValues&) const = default;
};

// Doubles do not overflow, and hold every size exactly.
struct Interval {
  double low = -HUGE_VAL, high = HUGE_VAL;

  bool contains(const Interval& other) const { return low <= other.low && other.high <= high; }
};

inline constexpr Interval exact_values{-0x1p48, 0x1p48};

template <class Operation>
Interval corners(Interval a, Interval b, Operation operation) {
  const auto [low, high] = std::minmax({operation(a.low, b.low), operation(a.low, b.high),
                                        operation(a.high, b.low), operation(a.high, b.high)});
  return {low, high};
}

Interval interval_of_type(const kernel::Formula& formula);
// Of an id or a size.
Interval interval_along_axis(const kernel::Formula& formula, const LaunchValues& launch);
// From those of its operands, as if its type were unbounded.
Interval compute(const kernel::Formula& formula, const std::vector<Interval>& known,
                 const LaunchValues& launch);
// Of every formula, where the condition holds. None if it never does.
std::vector<Interval> intervals_under(const kernel::Indexes& indexes, uint32_t condition,
                                      const LaunchValues& launch);

}  // namespace clwhy::check
