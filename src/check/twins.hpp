// Has twins written by the helper, and built by the driver.
#pragma once

#include "check/programs.hpp"
#include "check/queues.hpp"

namespace clwhy::check {

struct BuiltTwin {
  kernel::Twin about;  // its obstacle says why there is no kernel
  Owned<cl_kernel> kernel;
  bool was_built = false;
  std::mutex launching;  // from its first argument to its enqueue
};

// Without `build`, the driver may not have seen it yet.
std::shared_ptr<BuiltTwin> twin_of(const Kernel& kernel, const Queue& queue,
                                   const kernel::Variant& variant, bool build);

}  // namespace clwhy::check
