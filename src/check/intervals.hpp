// Proves claims about a kernel's indexes for one launch, by interval arithmetic.
#pragma once

#include <array>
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

// The ids of the claims that hold, in rising order.
std::vector<uint32_t> prove(const kernel::Indexes& indexes, const LaunchValues& launch);

}  // namespace clwhy::check
