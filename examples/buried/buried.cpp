// One stall in the middle of 100,000 other calls, for `clwhy repro --finding` to dig out.
#include <vector>

#include "common/cases.hpp"

namespace example {
namespace {

constexpr double kernel_ms = 50;

// Frames of small launches, as an application makes them: 50,000 calls.
void other_work(Rig& rig) {
  constexpr size_t items = 64;
  cl_program program = rig.build(
      "kernel void blend(global int* out, global const int* in, int frame, int pass) {\n"
      "  out[get_global_id(0)] = in[get_global_id(0)] * pass + frame;\n"
      "}");
  const Launch blend{rig.kernel(program, "blend"), items, items};
  const cl_mem buffers[] = {rig.resident_buffer(items * sizeof(int)),
                            rig.resident_buffer(items * sizeof(int))};
  std::vector<int> pixels(items);
  for (int frame = 0; frame < 100; frame++) {
    for (int pass = 0; pass < 100; pass++) {
      set_arguments(blend.kernel, buffers[pass % 2], buffers[1 - pass % 2], frame, pass);
      ENQUEUE(rig.queue, blend, nullptr);
    }
    CHECK(clFinish(rig.queue));
    CHECK(clEnqueueReadBuffer(rig.queue, buffers[1], CL_TRUE, 0, items * sizeof(int), pixels.data(),
                              0, nullptr, nullptr));
  }
}

// The third kernel is the first to use a buffer made from a host pointer. NVIDIA's driver stalls.
void five_kernels(Rig& rig, bool /*fixed*/) {
  const Launch usual = rig.spin(kernel_ms), third = rig.spin(kernel_ms, "spin_other");
  rig.run(third);
  other_work(rig);
  Rig::touch(third, rig.buffer(4 * KiB, CL_MEM_COPY_HOST_PTR, pageable(4 * KiB)), 4 * KiB);
  for (const Launch& launch : {usual, usual, third, usual, usual})
    ENQUEUE(rig.queue, launch, nullptr);
  CHECK(clFinish(rig.queue));
  other_work(rig);
}

// A small blocking read waits for unrelated kernels, on any driver.
void blocking_read(Rig& rig, bool /*fixed*/) {
  const Launch usual = rig.spin(kernel_ms);
  cl_mem table = rig.resident_buffer(4 * KiB);
  other_work(rig);
  for (int i = 0; i < 2; i++) ENQUEUE(rig.queue, usual, nullptr);
  CHECK(clEnqueueReadBuffer(rig.queue, table, CL_TRUE, 0, 4 * KiB, pageable(4 * KiB), 0, nullptr,
                            nullptr));
  other_work(rig);
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) {
  using namespace example;
  return run_case(argc, argv,
                  {{"five-kernels", five_kernels, false}, {"blocking-read", blocking_read, false}});
}
