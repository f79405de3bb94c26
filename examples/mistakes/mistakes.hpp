// Each case plants one mistake, on the line marked `// wrong`, and goes on as a careless program
// would. `example-mistakes --list` names them.
#pragma once

#include <vector>

#include "common/cases.hpp"

namespace example {

constexpr size_t items = 1024, bytes = items * sizeof(float);

// `fill(out, value)`, `scale(out, in, factor)` with a `const` input, or `tiled(out, scratch)`,
// which requires groups of 64.
cl_kernel small_kernel(const Rig& rig, const char* name, const char* options = "");
// A `fill` of a new buffer, with its arguments set.
cl_kernel ready_kernel(const Rig& rig);
cl_event completed_event(cl_command_queue queue, cl_kernel kernel);
// Prints a status that the case does not act on.
void show(cl_int status);

// A macro, so that findings name the line that uses it.
#define LAUNCH(queue, kernel, count, waits, event) \
  clEnqueueNDRangeKernel((queue), (kernel), 1, nullptr, &items, nullptr, (count), (waits), (event))

std::vector<Case> bad_call_cases();
std::vector<Case> bad_handle_cases();
std::vector<Case> data_cases();
std::vector<Case> ordering_cases();

}  // namespace example
