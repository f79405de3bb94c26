// A kernel of the library's own that checks bounds and then calls the user's. It can be padded
// where the user's kernel cannot, which saves the launch of a tail.
#pragma once

#include "launch/kernel_state.hpp"

namespace clwhy::detail {

/// Whether this build of the kernel could not tell that it is called, and can be built again.
bool can_guard(const KernelState& kernel, const KernelBuild& build);

Handle<cl_kernel> create_guard(const KernelState& kernel, const KernelBuild& build, Keep keep);

/// Makes a guard stop at the ends of `whole`, which are its last three arguments.
void set_guard_ends(const KernelState& kernel, KernelBuild& guard, const opencl::WorkSize& whole);

}  // namespace clwhy::detail
