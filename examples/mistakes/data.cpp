// Calls that every driver accepts, and that give the kernel or the host the wrong data.
#include "mistakes.hpp"

namespace example {
namespace {

void never_written(Rig& rig, bool fixed) {
  cl_mem in = clCreateBuffer(rig.context, CL_MEM_READ_ONLY, bytes, nullptr, nullptr);  // wrong
  cl_mem out = rig.buffer(bytes);
  void* host = pageable(bytes);
  if (fixed)
    CHECK(clEnqueueWriteBuffer(rig.queue, in, CL_TRUE, 0, bytes, host, 0, nullptr, nullptr));
  cl_kernel scale = small_kernel(rig, "scale");
  set_arguments(scale, out, in, 2.0F);
  CHECK(LAUNCH(rig.queue, scale, 0, nullptr, nullptr));
  CHECK(clEnqueueReadBuffer(rig.queue, out, CL_TRUE, 0, bytes, host, 0, nullptr, nullptr));
}

void never_waited(Rig& rig, bool fixed) {
  cl_mem data = rig.resident_buffer(bytes);
  void* host = pageable(bytes);
  CHECK(clEnqueueReadBuffer(rig.queue, data, fixed, 0, bytes, host, 0, nullptr, nullptr));  // wrong
  CHECK(clFlush(rig.queue));
  sleep_ms(50);
}

void host_overrun(Rig& rig, bool fixed) {
  cl_mem data = rig.resident_buffer(bytes);
  cl_command_queue q = rig.queue;
  void* staging =
      clEnqueueMapBuffer(q, rig.buffer(bytes, CL_MEM_ALLOC_HOST_PTR), CL_TRUE, CL_MAP_WRITE, 0,
                         fixed ? bytes : bytes - 32, 0, nullptr, nullptr, nullptr);
  CHECK(clEnqueueReadBuffer(q, data, CL_TRUE, 0, bytes, staging, 0, nullptr, nullptr));  // wrong
}

void int_for_float(Rig& rig, bool fixed) {
  cl_kernel fill = small_kernel(rig, "fill");
  if (fixed)
    set_arguments(fill, rig.buffer(bytes), 3.0F);
  else
    set_arguments(fill, rig.buffer(bytes), 3);
  CHECK(LAUNCH(rig.queue, fill, 0, nullptr, nullptr));  // wrong
  CHECK(clFinish(rig.queue));
}

void read_only_write(Rig& rig, bool fixed) {
  cl_kernel fill = small_kernel(rig, "fill");
  set_arguments(fill, rig.buffer(bytes, fixed ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY), 1.0F);
  CHECK(LAUNCH(rig.queue, fill, 0, nullptr, nullptr));  // wrong
  CHECK(clFinish(rig.queue));
}

// The fault lies inside the kernel, so only `clwhy check` sees it.
void rounded_up(Rig& rig, bool fixed) {
  const char* wrong = R"(kernel void brighten(global float* pixels, uint count) {
  uint i = get_global_id(0);
  pixels[i] += 0.1f;
})";
  const char* right = R"(kernel void brighten(global float* pixels, uint count) {
  uint i = get_global_id(0);
  if (i < count) pixels[i] += 0.1f;
})";
  constexpr cl_uint count = 1000;
  constexpr size_t size = count * sizeof(float);
  void* host = pageable(size);
  cl_mem pixels = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, size, host, nullptr);
  const Launch launch{rig.kernel(rig.build(fixed ? right : wrong), "brighten"), 1024, 64};
  set_arguments(launch.kernel, pixels, count);
  ENQUEUE(rig.queue, launch, nullptr);
  CHECK(clEnqueueReadBuffer(rig.queue, pixels, CL_TRUE, 0, size, host, 0, nullptr, nullptr));
}

}  // namespace

std::vector<Case> data_cases() {
  return {{"never-written", never_written},     {"never-waited", never_waited},
          {"host-overrun", host_overrun},       {"int-for-float", int_for_float},
          {"read-only-write", read_only_write}, {"rounded-up", rounded_up}};
}

}  // namespace example
