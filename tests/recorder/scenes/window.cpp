// A service that sets everything up once. Its trace starts with `--delay 1s`.
#include <chrono>
#include <cstdlib>

#include "scene.hpp"

// With $RACE, two queues write one buffer at once.
SCENE(service) {
  const auto window = std::chrono::steady_clock::now() + std::chrono::milliseconds(1100);
  cl_program program = rig.build("kernel void add(global int* a, int4 n) { a[0] += n.w; }");
  const example::Launch add{rig.kernel(program, "add"), 1, 0};
  const example::Launch reset{rig.kernel(program, "add"), 1, 0};
  int sum = 0;
  cl_mem buffer = rig.buffer(4, CL_MEM_COPY_HOST_PTR, &sum), brief = rig.buffer(4);
  cl_mem staging = rig.buffer(64, CL_MEM_ALLOC_HOST_PTR);
  cl_command_queue other = std::getenv("RACE") ? rig.new_queue() : rig.queue;
  void* mapped = nullptr;
  for (int i = 0; i < 100; i++) {
    example::set_arguments(add.kernel, buffer, cl_int4{{0, 0, 0, i}});
    if (mapped) CHECK(clEnqueueUnmapMemObject(rig.queue, staging, mapped, 0, nullptr, nullptr));
    mapped = clEnqueueMapBuffer(rig.queue, staging, CL_TRUE, CL_MAP_WRITE, 0, 64, 0, nullptr,
                                nullptr, nullptr);
  }
  example::set_arguments(reset.kernel, brief, cl_int4{});
  CHECK(clReleaseMemObject(brief));

  while (std::chrono::steady_clock::now() < window) example::sleep_ms(10);
  CHECK(clSetKernelArg(reset.kernel, 0, sizeof buffer, &buffer));
  rig.run(reset);
  ENQUEUE(rig.queue, add, nullptr);
  ENQUEUE(other, add, nullptr);
  CHECK(clFinish(rig.queue));
  CHECK(clFinish(other));
  CHECK(clEnqueueUnmapMemObject(rig.queue, staging, mapped, 0, nullptr, nullptr));
  CHECK(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, 4, &sum, 0, nullptr, nullptr));
  std::printf("%d\n", sum);
}
