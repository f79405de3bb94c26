// Proves for one launch that accesses stay in their buffers, and that no two work-items share one.
#pragma once

#include "check/intervals.hpp"

namespace clwhy::check {

// The ids of the claims that hold, in rising order.
std::vector<uint32_t> prove(const kernel::Indexes& indexes, const LaunchValues& launch);

}  // namespace clwhy::check
