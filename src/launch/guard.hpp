// A kernel of the library's own that checks bounds and then calls the user's. It can be padded
// where the user's kernel cannot, which saves the launch of a tail.
#pragma once

#include "launch/kernel_state.hpp"

namespace clwhy::detail {

/// Whether the kernel has source to call, and could not tell that it is called.
bool can_guard(const KernelState& kernel, std::size_t block_length);

Handle<cl_kernel> create_guard(const KernelState& kernel, std::size_t block_length, Keep keep);

/// Sets the global ids at which a guard stops, which are its last three arguments.
void set_guard_ends(const KernelState& kernel, KernelBuild& guard, const opencl::Sizes& ends);

}  // namespace clwhy::detail
