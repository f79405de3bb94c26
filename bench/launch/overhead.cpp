// The same tiny launch through the library and through the C API.

#include <cstdio>

#include "maps.hpp"
#include "race.hpp"

namespace clwhy::bench {

void compare_overhead(const Context& context) {
  const Queue queue = context.queue();
  const std::size_t n = 256;
  const Buffer<float> x = context.buffer(std::vector<float>(n, 1.0f));
  const Buffer<float> y = context.buffer(std::vector<float>(n, 1.0f));
  const Program program = context.build(
      "__kernel void saxpy(__global float* y, __global const float* x, float a, uint n) {\n"
      "  const size_t i = get_global_id(0);\n"
      "  if (i < n) y[i] += a * x[i];\n"
      "}");
  Kernel kernel = program.kernel("saxpy");
  const Kernel for_c = program.kernel("saxpy");
  const cl_kernel raw = for_c.get();
  const cl_mem raw_buffers[] = {y.get(), x.get()};

  float a = 1;  // One argument changes with every launch.
  const auto c_launch = [&](cl_event* event) {
    const cl_uint count = n;
    a = -a;
    clSetKernelArg(raw, 0, sizeof(cl_mem), &raw_buffers[0]);
    clSetKernelArg(raw, 1, sizeof(cl_mem), &raw_buffers[1]);
    clSetKernelArg(raw, 2, sizeof a, &a);
    clSetKernelArg(raw, 3, sizeof count, &count);
    const cl_int status =
        clEnqueueNDRangeKernel(queue.get(), raw, 1, nullptr, &n, &n, 0, nullptr, event);
    if (status != CL_SUCCESS) throw Error(status, "the C API's launch failed");
    if (event) clReleaseEvent(*event);
  };
  cl_event event = nullptr;
  const auto finish = [&] { queue.finish(); };
  const std::vector<double> times = race(
      {{[&] { c_launch(&event); }, finish},
       {[&] { kernel.set_args(y, x, a = -a, n).enqueue(queue, n, n, CpuAdjust::off); }, finish},
       {[&] { c_launch(nullptr); }, finish},
       {[&] { kernel.set_args(y, x, a = -a, n).submit(queue, n, n, CpuAdjust::off); }, finish},
       {[&] { c_launch(nullptr); }, finish}},
      401, 1);
  std::puts("| ns a launch | C API | Library | Ratio |\n|---|--:|--:|--:|");
  std::printf("| with an event | %.0f | %.0f | %.3f |\n", times[0] * 1e9, times[1] * 1e9,
              times[1] / times[0]);
  std::printf("| without | %.0f | %.0f | %.3f |\n", times[2] * 1e9, times[3] * 1e9,
              times[3] / times[2]);
  std::printf("\nC API / C API, as a measure of the noise: %.3f\n\n", times[4] / times[2]);
}

}  // namespace clwhy::bench
