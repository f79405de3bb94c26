// Calls whose sizes, arguments or source break a rule.
#include "mistakes.hpp"

namespace example {
namespace {

template <class T>
T device_value(const Rig& rig, cl_device_info name) {
  T value;
  CHECK(clGetDeviceInfo(rig.device, name, sizeof value, &value, nullptr));
  return value;
}

void launch_sized(const Rig& rig, cl_kernel k, cl_uint dims, const size_t* global,
                  const size_t* local) {
  cl_command_queue q = rig.queue;
  show(clEnqueueNDRangeKernel(q, k, dims, nullptr, global, local, 0, nullptr, nullptr));  // wrong
  CHECK(clFinish(q));
}

void not_a_multiple(Rig& rig, bool fixed) {
  const size_t global = 1000, local = fixed ? 250 : 256;
  launch_sized(rig, ready_kernel(rig), 1, &global, &local);
}

// Each side is within its own limit, and their product is not.
void group_too_large(Rig& rig, bool fixed) {
  const size_t global[] = {256, 256}, side = fixed ? 8 : 256, local[] = {side, side};
  launch_sized(rig, ready_kernel(rig), 2, global, local);
}

void required_size(Rig& rig, bool fixed) {
  cl_kernel tiled = small_kernel(rig, "tiled");
  set_arguments(tiled, rig.buffer(bytes));
  CHECK(clSetKernelArg(tiled, 1, 64 * sizeof(float), nullptr));
  const size_t local = fixed ? 64 : 32;
  launch_sized(rig, tiled, 1, &items, &local);
}

void unset_argument(Rig& rig, bool fixed) {
  cl_kernel scale = small_kernel(rig, "scale");
  cl_mem out = rig.buffer(bytes), in = rig.resident_buffer(bytes);
  set_arguments(scale, out, in);
  if (fixed) set_arguments(scale, out, in, 2.0F);
  show(LAUNCH(rig.queue, scale, 0, nullptr, nullptr));  // wrong
  CHECK(clFinish(rig.queue));
}

void argument_size(Rig& rig, bool fixed) {
  cl_kernel fill = small_kernel(rig, "fill");
  const double value = 0;
  show(clSetKernelArg(fill, 1, fixed ? sizeof(float) : sizeof value, &value));  // wrong
}

void build_error(Rig& rig, bool fixed) {
  const std::string text = std::string(
                               "kernel void add(global float* out, float step) {\n"
                               "  size_t i = get_global_id(0);\n"
                               "  out[i] += ") +
                           (fixed ? "step" : "stpe") + ";\n}\n";
  const char* source = text.c_str();
  cl_program program = clCreateProgramWithSource(rig.context, 1, &source, nullptr, nullptr);
  show(clBuildProgram(program, 1, &rig.device, "", nullptr, nullptr));  // wrong
}

void kernel_name(Rig& rig, bool fixed) {
  cl_program program = rig.build("kernel void sharpen(global float* out) { *out = 1; }");
  cl_int status;
  clCreateKernel(program, fixed ? "sharpen" : "sharpne", &status);  // wrong
  show(status);
}

void out_of_range(Rig& rig, bool fixed) {
  cl_mem data = rig.resident_buffer(bytes);
  void* host = pageable(bytes);
  const size_t size = fixed ? bytes - 1024 : bytes;
  cl_command_queue q = rig.queue;
  show(clEnqueueReadBuffer(q, data, CL_TRUE, 1024, size, host, 0, nullptr, nullptr));  // wrong
}

void misaligned(Rig& rig, bool fixed) {
  const size_t alignment = device_value<cl_uint>(rig, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  const cl_buffer_region region{fixed ? alignment : 100, 256};
  cl_mem whole = rig.buffer(alignment + bytes);
  cl_int status;
  clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);  // wrong
  show(status);
}

void too_large(Rig& rig, bool fixed) {
  rig.buffer(16 * MiB);
  const size_t size = fixed ? MiB : device_value<cl_ulong>(rig, CL_DEVICE_GLOBAL_MEM_SIZE) * 4;
  cl_int status;
  clCreateBuffer(rig.context, 0, size, nullptr, &status);  // wrong
  show(status);
}

// The kernel writes far outside its buffer. A CPU device takes the process down with it.
void crash(Rig& rig, bool fixed) {
  cl_kernel poke = rig.kernel(
      rig.build("kernel void poke(global float* out, long at) { out[at + get_global_id(0)] = 1; }"),
      "poke");
  set_arguments(poke, rig.buffer(bytes), fixed ? cl_long{0} : cl_long{1} << 50);
  // The user event makes sure that the fault comes after the enqueue has returned.
  cl_event start = clCreateUserEvent(rig.context, nullptr);
  CHECK(LAUNCH(rig.queue, poke, 1, &start, nullptr));
  CHECK(clSetUserEventStatus(start, CL_COMPLETE));
  show(clFinish(rig.queue));
}

void leak(Rig& rig, bool fixed) {
  cl_kernel fill = small_kernel(rig, "fill");
  for (int frame = 0; frame < 40; frame++) {
    cl_mem scratch = clCreateBuffer(rig.context, 0, 256 * KiB, nullptr, nullptr);  // wrong
    set_arguments(fill, scratch, 1.0F);
    rig.run({fill, items, 0});
    if (fixed) CHECK(clReleaseMemObject(scratch));
  }
}

}  // namespace

std::vector<Case> bad_call_cases() {
  return {{"not-a-multiple", not_a_multiple},
          {"group-too-large", group_too_large},
          {"required-size", required_size},
          {"unset-argument", unset_argument},
          {"argument-size", argument_size},
          {"build-error", build_error},
          {"kernel-name", kernel_name},
          {"out-of-range", out_of_range},
          {"misaligned", misaligned},
          {"too-large", too_large},
          {"crash", crash},
          {"leak", leak}};
}

}  // namespace example
