// Programs that carry their own verdicts, one case a file. A comment `expect: WORDS "phrase"` says
// that the next line gets a finding with those words among its rule, cause, severity and
// confidence, and that phrase in its text. No other line may get a warning or an error.
// Where some drivers refuse the call, `or` after the phrase leads to what they give instead.
#pragma once

#include <vector>

#include "common/cases.hpp"

namespace example {

constexpr size_t length = 1024, size = length * sizeof(float);
constexpr cl_command_queue_properties out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

// A new object of one of the kernels in main.cpp.
cl_kernel kernel_named(const Rig& rig, const char* name);
template <class... Arguments>
cl_kernel kernel_with(const Rig& rig, const char* name, const Arguments&... arguments) {
  cl_kernel kernel = kernel_named(rig, name);
  set_arguments(kernel, arguments...);
  return kernel;
}

// What most enqueues end with.
#define NO_EVENTS 0, nullptr, nullptr
#define START(queue, kernel, ...) \
  clEnqueueNDRangeKernel((queue), (kernel), 1, nullptr, &length, nullptr, __VA_ARGS__)

void correct(Rig& rig, bool);
void failures(Rig& rig, bool);
void inputs(Rig& rig, bool);
void leaks(Rig& rig, bool);
void odd(Rig& rig, bool);
void races(Rig& rig, bool);

}  // namespace example
