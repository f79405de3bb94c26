// Sets a launch's time against the least that its work could take on a device.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/ids.hpp"
#include "probe/ceilings.hpp"

namespace clwhy::profile {

// Of one launch. Each lane of a vector counts, and a multiply-add counts as two.
struct Work {
  double flops = 0;         // of any precision
  double double_flops = 0;  // those of `flops` that are in double precision
  double integer_operations = 0;
  double function_calls = 0;   // sin, exp and the like, which are not in `flops`
  double bytes = 0;            // loaded from and stored to global memory and images
  double footprint_bytes = 0;  // distinct bytes read plus distinct bytes written
};

struct Estimate {
  Work work;
  bool counted = false, given = false;  // by the user; it may be some of each
};

// It is unknown if no limit is near.
enum class Bound { memory, arithmetic, launch, unknown };
std::string_view name_of(Bound bound);

// How many operations a call such as sin or exp is taken to be.
inline constexpr double operations_per_function = 20;

struct Point {
  std::string label;
  model::Duration time{};
};

struct Roofline {
  probe::Ceilings ceilings;
  std::optional<Estimate> estimate;
  std::vector<Point> points;  // the verdict is about the last
  // Those that the kernel mostly does, on floats or on integers, and the ceiling for them.
  double operations = 0, operations_ceiling = 0;
  std::optional<Bound> bound;
  double limit_ns = 0;  // the nearest limit
  std::string verdict;
  std::string limits;  // a sentence on both, if there are counts

  // 1 is at the limit. Caches can take a kernel past it.
  double fraction_of_limit(const Point& point) const;
};

// `points` is not empty.
Roofline place(const probe::Ceilings& ceilings, const std::optional<Estimate>& estimate,
               std::vector<Point> points);

// "2.00 million".
std::string large_number(double value);

}  // namespace clwhy::profile
