// Makes about CALLS calls in one of the shapes that report.py times:  report_shapes SHAPE CALLS
#include <cstdio>
#include <string>

#include "common/rig.hpp"

int main(int argc, char** argv) {
  const std::string shape = argc == 3 ? argv[1] : "";
  const bool chained = shape == "out-of-order", sets_arguments = chained || shape == "arguments";
  const bool fails = shape == "late-failure";
  if (!sets_arguments && !fails && shape != "launches") {
    std::fputs("usage: report_shapes arguments|out-of-order|launches|late-failure CALLS\n", stderr);
    return 2;
  }
  const example::Rig rig("");
  cl_command_queue queue = rig.new_queue(chained ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
  cl_kernel add = rig.kernel(
      rig.build(
          "kernel void add(global int* out, global const int* in, int n) { *out = *in + n; }"),
      "add");
  const cl_mem buffers[] = {rig.resident_buffer(64), rig.resident_buffer(64)};
  const size_t one = 1;
  const long launches =
      std::stol(argv[2]) / (1 + (sets_arguments ? 3 : 0) + chained + (fails ? 99 : 0));
  cl_event previous = nullptr;
  for (cl_int i = 0; i < launches; i++) {
    if (sets_arguments || !i) example::set_arguments(add, buffers[i % 2], buffers[1 - i % 2], i);
    for (int n = 0; fails && n < 99; n++) CHECK(clSetKernelArg(add, 2, sizeof n, &n));
    cl_event event = nullptr;
    CHECK(clEnqueueNDRangeKernel(queue, add, 1, nullptr, &one, &one, previous ? 1 : 0,
                                 previous ? &previous : nullptr, chained ? &event : nullptr));
    if (previous) CHECK(clReleaseEvent(previous));
    previous = event;
    if (i % 100 == 99) CHECK(clFinish(queue));
  }
  CHECK(clFinish(queue));
  if (fails)
    clEnqueueNDRangeKernel(queue, add, 4, nullptr, &one, &one, 0, nullptr, nullptr);  // fails
}
