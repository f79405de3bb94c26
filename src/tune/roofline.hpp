// Sets a launch's time against the least that its work could take on a device.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/ids.hpp"
#include "oclgrind/counts.hpp"
#include "probe/ceilings.hpp"

namespace clwhy::tune {

struct Estimate {
  counting::Counts counts;
  bool simulated = false, given = false;  // by Oclgrind, by the user; it may be some of each
};

enum class Bound { memory, arithmetic, launch };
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
  double limit_ns = 0;
  std::string verdict;

  // 1 is at the limit. Caches can take a kernel past it.
  double fraction_of_limit(const Point& point) const;
};

// `points` is not empty.
Roofline place(const probe::Ceilings& ceilings, const std::optional<Estimate>& estimate,
               std::vector<Point> points);

// "2.00 million".
std::string large_number(double value);

}  // namespace clwhy::tune
