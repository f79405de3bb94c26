// Commands that start late or run slowly.
#include <random>

#include "performance/performance.hpp"

namespace example {
namespace {

// Rows of a length that differs from run to run, each launched as one work-group. The twin uses one
// local size, which a driver with a disk cache compiles in its first run only.
void launch_compile(Rig& rig, bool fixed) {
  const cl_program program = rig.build(R"(
    kernel void clear_row(global float* x, uint width, uint height) {
      size_t i = get_global_id(0), j = get_global_id(1);
      if (i < width && j < height) x[j * width + i] = 0;
    })");
  const cl_kernel kernel = rig.kernel(program, "clear_row");
  const cl_mem data = rig.resident_buffer(MiB);
  size_t largest_group = 0;
  CHECK(clGetKernelWorkGroupInfo(kernel, rig.device, CL_KERNEL_WORK_GROUP_SIZE,
                                 sizeof largest_group, &largest_group, nullptr));
  std::random_device random;
  rig.start_clock();
  for (int tile = 0; tile < 6; tile++) {
    const cl_uint height = 1 + random() % 16;
    const cl_uint width = 1 + random() % std::min<size_t>(largest_group / height, 1024);
    const size_t exact[] = {width, height}, padded[] = {1024, 16}, usual[] = {64, 1};
    set_arguments(kernel, data, width, height);
    CHECK(clEnqueueNDRangeKernel(rig.queue, kernel, 2, nullptr, fixed ? padded : exact,
                                 fixed ? usual : exact, 0, nullptr, nullptr));
  }
  CHECK(clFinish(rig.queue));
}

// The host loads its input, which a sleep stands for. The twin has the buffer touched meanwhile.
void first_touch(Rig& rig, bool fixed) {
  constexpr size_t bytes = 64 * MiB;
  const Launch launch = rig.spin(0);
  rig.start_clock();
  const cl_mem data = rig.buffer(bytes);
  Rig::touch(launch, data, bytes);
  if (fixed) {
    const cl_float16 zero{};
    CHECK(clEnqueueFillBuffer(rig.queue, data, &zero, sizeof zero, 0, bytes, 0, nullptr, nullptr));
    CHECK(clFlush(rig.queue));
  }
  sleep_ms(250);
  for (int i = 0; i < 4; i++) ENQUEUE(rig.queue, launch, nullptr);
  CHECK(clFinish(rig.queue));
}

void awkward_work_size(Rig& rig, bool fixed) {
  constexpr size_t prime = 4'194'301, bytes = prime * sizeof(float);
  Launch launch = halve(rig, rig.resident_buffer(bytes), bytes);
  if (!fixed) launch = {launch.kernel, prime, 0};
  rig.run(launch);
  rig.start_clock();
  for (int i = 0; i < 4; i++) ENQUEUE(rig.queue, launch, nullptr);
  CHECK(clFinish(rig.queue));
}

void missing_flush(Rig& rig, bool fixed) {
  const Launch launch = halve(rig, rig.resident_buffer(4 * KiB), 4 * KiB);
  rig.start_clock();
  ENQUEUE(rig.queue, launch, nullptr);
  if (fixed) CHECK(clFlush(rig.queue));
  sleep_ms(200);
  CHECK(clFinish(rig.queue));
}

// The host prepares each frame, which a sleep stands for. The twin does so while the device works
// on the frame before.
void device_idle(Rig& rig, bool fixed) {
  const Launch frame = rig.spin(40);
  rig.start_clock();
  for (int i = 0; i < 8; i++) {
    ENQUEUE(rig.queue, frame, nullptr);
    CHECK(fixed ? clFlush(rig.queue) : clFinish(rig.queue));
    if (i < 7) sleep_ms(20);
  }
  CHECK(clFinish(rig.queue));
}

// The kernel shares its work out by the global size, which is 1.
void low_parallelism(Rig& rig, bool fixed) {
  constexpr cl_uint count = 1 << 16;
  const cl_program program = rig.build(R"(
    kernel void settle(global float* x, uint n) {
      for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        for (int round = 0; round < 200; round++) x[i] = x[i] * 0.5f + 1;
    })");
  const Launch launch{rig.kernel(program, "settle"), fixed ? count : 1, fixed ? 64U : 1U};
  set_arguments(launch.kernel, rig.resident_buffer(count * sizeof(float)), count);
  rig.run(launch);
  rig.start_clock();
  ENQUEUE(rig.queue, launch, nullptr);
  CHECK(clFinish(rig.queue));
}

}  // namespace

std::vector<Case> late_cases() {
  return {{"launch-compile", launch_compile},       {"first-touch", first_touch},
          {"awkward-work-size", awkward_work_size}, {"low-parallelism", low_parallelism},
          {"missing-flush", missing_flush},         {"device-idle", device_idle}};
}

}  // namespace example
