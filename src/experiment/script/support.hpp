// Which calls a script holds.
#pragma once

#include <string_view>

#include "trace/api.hpp"

// Beyond the core: Intel's unified shared memory.
#define CLWHY_REPLAYED_EXTENSIONS(X) \
  X(clHostMemAllocINTEL)             \
  X(clDeviceMemAllocINTEL)           \
  X(clSharedMemAllocINTEL)           \
  X(clMemFreeINTEL)                  \
  X(clMemBlockingFreeINTEL)          \
  X(clSetKernelArgMemPointerINTEL)   \
  X(clEnqueueMemFillINTEL)           \
  X(clEnqueueMemsetINTEL)            \
  X(clEnqueueMemcpyINTEL)            \
  X(clEnqueueMemAdviseINTEL)         \
  X(clEnqueueMigrateMemINTEL)

namespace clwhy::experiment {

// The core function that does the same as an extension's, or else `api` itself.
trace::Api core_equivalent(trace::Api api);

bool is_replayed_extension(trace::Api api);

// It concerns only the recorded machine's devices, or code of the program's that a script lacks.
bool has_no_effect(trace::Api api);

// What the call uses that cannot be replayed, or empty.
std::string_view obstacle_in(trace::Api api);

}  // namespace clwhy::experiment
