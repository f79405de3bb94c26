// The host's side of a transfer.
#pragma once

#include <array>
#include <optional>

#include "check/call.hpp"

namespace clwhy::check::host {

struct Region {
  uint64_t begin = 0;
  std::array<uint64_t, 3> extent{0, 1, 1};  // bytes in a row, rows, slices
  uint64_t row_pitch = 0, slice_pitch = 0;

  uint64_t rows() const { return extent[1] * extent[2]; }
  uint64_t bytes() const { return extent[0] * rows(); }
  uint64_t row_start(uint64_t row) const {
    return begin + row / extent[1] * slice_pitch + row % extent[1] * row_pitch;
  }
  uint64_t end() const { return row_start(rows() - 1) + extent[0]; }
  bool overlaps(uint64_t from, uint64_t to) const { return begin < to && from < end(); }

  // Nothing if the memory cannot be read.
  std::optional<uint64_t> hash() const;
};

// For calls that succeeded; `side` is "src" or "dst". Nothing if the layout is in doubt.
std::optional<Region> transferred_region(const Call& call, const std::string& side);
std::optional<Region> mapped_region(const Call& call);

}  // namespace clwhy::check::host
