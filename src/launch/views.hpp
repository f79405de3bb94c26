// Slices as kernel arguments. OpenCL passes only whole buffers, and sub-buffers that start at the
// device's base alignment and must not overlap what a launch writes. So a kernel that is given a
// slice moves to a second build of its source, in which each pointer has a hidden shift in bytes.
#pragma once

#include "launch/kernel_state.hpp"

namespace clwhy::detail {

/// Makes the kernel see `argument` from its offset on: by a shift or, where there can be no second
/// build, by a sub-buffer. Throws if neither is possible. It may replace the kernel's builds.
void place_view(KernelState& kernel, std::size_t index, Argument& argument);

/// Goes back to the user's own build, so that its handle can be given out. Throws if a slice is
/// set.
void drop_shifts(KernelState& kernel);

/// Where the argument starts, as far as its alignment goes.
std::uintptr_t start_address(const Argument& argument);

}  // namespace clwhy::detail
