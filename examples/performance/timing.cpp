// Programs that time their kernels, and print what they found.
#include <clwhy/ranges.h>

#include <cstdio>

#include "performance/performance.hpp"

namespace example {
namespace {

// Ignores failures, as much timing code does. A macro, so that findings name the line that uses it.
#define READ_RUN(event, total)                                                                   \
  do {                                                                                           \
    cl_ulong start = 0, end = 0;                                                                 \
    clGetEventProfilingInfo((event), CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr); \
    clGetEventProfilingInfo((event), CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);       \
    (total) += end - start;                                                                      \
    CHECK(clReleaseEvent(event));                                                                \
  } while (false)

void print_time(cl_ulong ns) { printf("measured %llu ns\n", static_cast<unsigned long long>(ns)); }

// An operation of two kernels, of which the second only tidies up.
void partial_timing(Rig& rig, bool fixed) {
  const cl_command_queue queue = rig.new_queue(CL_QUEUE_PROFILING_ENABLE);
  const Launch main_step = rig.spin(50), last_step = rig.tiny();
  cl_event main_done, last_done;
  ENQUEUE(queue, main_step, fixed ? &main_done : nullptr);
  ENQUEUE(queue, last_step, &last_done);
  CHECK(clFinish(queue));
  cl_ulong total = 0;
  if (fixed) READ_RUN(main_done, total);
  READ_RUN(last_done, total);
  print_time(total);
}

void cold_timing(Rig& rig, bool fixed) {
  constexpr size_t bytes = 96 * MiB;
  const cl_command_queue queue = rig.new_queue(CL_QUEUE_PROFILING_ENABLE);
  const Launch launch = rig.spin(0, "spin_other");
  Rig::touch(launch, rig.buffer(bytes), bytes);
  if (fixed) rig.run(launch);
  cl_event done;
  ENQUEUE(queue, launch, &done);
  CHECK(clFinish(queue));
  cl_ulong total = 0;
  READ_RUN(done, total);
  print_time(total);
}

void profiling_unavailable(Rig& rig, bool fixed) {
  const cl_command_queue queue = rig.new_queue(fixed ? CL_QUEUE_PROFILING_ENABLE : 0);
  const Launch launch = halve(rig, rig.resident_buffer(MiB), MiB);
  cl_event done;
  ENQUEUE(queue, launch, &done);
  CHECK(clFinish(queue));
  cl_ulong total = 0;
  READ_RUN(done, total);
  print_time(total);
}

// Times a kernel between two markers, to which some drivers give no QUEUED time; the twin asks the
// kernel's own event. Where every stamp is wrong, as with Mesa 22's rusticl, both are reported.
void bad_timestamps(Rig& rig, bool fixed) {
  const cl_command_queue queue = rig.new_queue(CL_QUEUE_PROFILING_ENABLE);
  const Launch launch = halve(rig, rig.resident_buffer(MiB), MiB);
  cl_event before, done, after;
  CHECK(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &before));
  ENQUEUE(queue, launch, &done);
  CHECK(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &after));
  CHECK(clFinish(queue));
  cl_ulong from = 0, to = 0;
  CHECK(clGetEventProfilingInfo(fixed ? done : before, CL_PROFILING_COMMAND_QUEUED, sizeof from,
                                &from, nullptr));
  CHECK(clGetEventProfilingInfo(fixed ? done : after, CL_PROFILING_COMMAND_END, sizeof to, &to,
                                nullptr));
  print_time(to - from);
}

// To try `clwhy profile` on. Each work-item walks down a column, and in the twin along a row.
void slow_kernel(Rig& rig, bool fixed) {
  constexpr cl_uint side = 2048;
  const char* by_time =
      R"(kernel void energy(global const float* samples, global float* out, uint n) {
  uint channel = get_global_id(0);
  float sum = 0;
  for (uint t = 0; t < n; t++) {
    float x = samples[t * n + channel];
    sum += x * x;
  }
  out[channel] = sqrt(sum / n);
})";
  const char* by_channel =
      R"(kernel void energy(global const float* samples, global float* out, uint n) {
  uint channel = get_global_id(0);
  float sum = 0;
  for (uint t = 0; t < n; t++) {
    float x = samples[channel * n + t];
    sum += x * x;
  }
  out[channel] = sqrt(sum / n);
})";
  constexpr size_t bytes = sizeof(float) * side * side;
  const cl_mem samples = rig.buffer(bytes);
  const float level = 0.5F;
  CHECK(
      clEnqueueFillBuffer(rig.queue, samples, &level, sizeof level, 0, bytes, 0, nullptr, nullptr));
  const Launch launch{rig.kernel(rig.build(fixed ? by_channel : by_time), "energy"), side, 64};
  set_arguments(launch.kernel, samples, rig.resident_buffer(sizeof(float) * side), side);
  rig.run(launch);
  rig.start_clock();
  for (int i = 0; i < 20; i++) ENQUEUE(rig.queue, launch, nullptr);
  CHECK(clFinish(rig.queue));
}

// No mistake: a vector kernel, timed over ten launches, to try `clwhy explain --measured` on.
// It names its phases, for the accounting.
void vector_kernel(Rig& rig, bool /*fixed*/) {
  constexpr size_t bytes = 32 * MiB;
  clwhy_range_begin("set-up");
  const cl_command_queue queue = rig.new_queue(CL_QUEUE_PROFILING_ENABLE);
  const cl_program program = rig.build(R"(
    kernel void vector_add(global float* sum, global const float* x) {
      sum[get_global_id(0)] += x[get_global_id(0)];
    })");
  const Launch launch{rig.kernel(program, "vector_add"), bytes / sizeof(float), 256};
  const cl_mem sum = rig.resident_buffer(bytes), x = rig.buffer(bytes, CL_MEM_READ_ONLY);
  void* host = pageable(bytes);
  set_arguments(launch.kernel, sum, x);
  CHECK(clEnqueueWriteBuffer(queue, x, CL_TRUE, 0, bytes, host, 0, nullptr, nullptr));
  clwhy_range_end();
  for (int i = 0; i < 10; i++) {
    clwhy_range_begin("step");
    cl_event done;
    ENQUEUE(queue, launch, &done);
    CHECK(clWaitForEvents(1, &done));
    cl_ulong run = 0;
    READ_RUN(done, run);
    print_time(run);
    clwhy_range_end();
  }
  CHECK(clEnqueueReadBuffer(queue, sum, CL_TRUE, 0, bytes, host, 0, nullptr, nullptr));
}

}  // namespace

std::vector<Case> timing_cases() {
  return {{"partial-timing", partial_timing},
          {"cold-timing", cold_timing},
          {"profiling-unavailable", profiling_unavailable},
          {"bad-timestamps", bad_timestamps},
          {"slow-kernel", slow_kernel},
          {"vector-kernel", vector_kernel, false}};
}

}  // namespace example
