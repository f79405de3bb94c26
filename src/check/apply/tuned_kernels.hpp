// The tunings that the user named, and the kernels that are built from them.
#pragma once

#include "check/programs.hpp"
#include "kernel/tuned.hpp"

namespace clwhy::check::apply {

struct TunedKernel {
  const kernel::Tuned* tuned = nullptr;
  std::string obstacle;  // why there is no kernel, as a clause
  Owned<cl_kernel> kernel;
  std::vector<cl_device_id> devices;  // that it was built for
  std::mutex launching;               // from its first argument to its enqueue
};

// One for each tuning of that name. They are built once for each build of the program's.
std::vector<std::shared_ptr<TunedKernel>> tuned_kernels_for(const Driver& driver, cl_kernel handle,
                                                            const Kernel& kernel);

}  // namespace clwhy::check::apply
