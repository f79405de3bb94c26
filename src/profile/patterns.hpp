// What the logged addresses say of each access and each branch, on a device of given traits.
#pragma once

#include <optional>
#include <vector>

#include "profile/device.hpp"

namespace clwhy::kernel {
struct Outline;
}

namespace clwhy::profile {

struct Counts;

// A request is one execution by the work-items that run as one. Figures are means over requests.
struct AccessPattern {
  uint64_t requests = 0;  // that were logged; without any, nothing else is known
  // In bytes, where most neighbours agree: in a row, in the next row, and in the next iteration.
  std::optional<int64_t> item_stride, row_stride, iteration_stride;
  bool iterates = false;  // it was seen in successive iterations
  bool walks = false;     // for so many that a CPU may lose a line before the next work-item comes
  double lanes = 0;       // active work-items
  double fetches = 0;     // distinct sectors or cache lines
  double used_share = 1;  // of the bytes in those
  double bank_passes = 1, least_bank_passes = 1;
  double same_address = 1;  // the most work-items on one address
  // One request and those of the next iterations: each lane's offset from the lowest, or -1.
  std::vector<std::vector<int64_t>> picture;

  double bank_ways() const { return bank_passes / least_bank_passes; }
};

struct Patterns {
  std::vector<AccessPattern> accesses;
  std::vector<double> active_lanes;  // by region; its parent's if it was not logged
  // By region: how many lanes could be active at most, if the work-items changed places.
  std::vector<double> active_if_sorted;
};

Patterns find_patterns(const kernel::Outline& outline, const Counts& counts, const Traits& traits);

}  // namespace clwhy::profile
