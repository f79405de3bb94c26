// Calls whose records the tests read in detail.
#include <sys/mman.h>

#include <vector>

#include "scene.hpp"

namespace {

void flush_in_helper(cl_command_queue queue) { clFlush(queue); }
void flush_in_outer_helper(cl_command_queue queue) { flush_in_helper(queue); }

// Every path through it is another stack.
void flush_in_tree(cl_command_queue queue, int depth) {
  if (depth == 0) return flush_in_helper(queue);
  flush_in_tree(queue, depth - 1);
  flush_in_tree(queue, depth - 1);
}

template <class Function>
Function* extension(const example::Rig& rig, const char* name) {
  auto* platform = ask<cl_platform_id>(clGetDeviceInfo, CL_DEVICE_PLATFORM, rig.device);
  return reinterpret_cast<Function*>(clGetExtensionFunctionAddressForPlatform(platform, name));
}
#define EXTENSION(name) extension<decltype(name)>(rig, #name)

}  // namespace

SCENE(arguments) {
  const clwhy::Phase phase("scene");
  const char* parts[] = {"kernel void scale(global const float* in, global float* out,IGNORED",
                         " float4 by, local int* spare, short n) { *out = *in * by.y + n; }"
                         "\n#ifdef NEVER\n#  include <more.h>\n#endif"};
  const size_t lengths[] = {
      sizeof "kernel void scale(global const float* in, global float* out," - 1, 0};
  cl_program program = clCreateProgramWithSource(rig.context, 2, parts, lengths, nullptr);
  CHECK(clBuildProgram(program, 1, &rig.device, "-DX=1 -cl-kernel-arg-info", nullptr, nullptr));
  cl_kernel kernel;
  CHECK(clCreateKernelsInProgram(program, 1, &kernel, nullptr));
  cl_mem in = rig.buffer(4096), out = rig.buffer(4096);
  example::set_arguments(kernel, in, out, cl_float4{{1, 2, 3, 4}});
  CHECK(clSetKernelArg(kernel, 3, 64, nullptr));
  const cl_short n = -2;
  CHECK(clSetKernelArg(kernel, 4, sizeof n, &n));
  const size_t offset[] = {0, 1}, global[] = {8, 6}, local[] = {4, 2};
  cl_event first, second;
  CHECK(clEnqueueMarkerWithWaitList(rig.queue, 0, nullptr, &first));
  const std::vector<cl_event> waits{first, first};
  CHECK(clEnqueueNDRangeKernel(rig.queue, kernel, 2, offset, global, local, 2, waits.data(),
                               &second));
  CHECK(clFinish(rig.queue));
  const cl_image_format format{CL_RGBA, CL_FLOAT};
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, 16, 8};
  clCreateImage(rig.context, CL_MEM_READ_ONLY, &format, &description, nullptr, nullptr);
  ask<size_t>(clGetMemObjectInfo, CL_MEM_SIZE, in);
  clCreateBuffer(rig.context, 0, 0, nullptr, nullptr);
  const char* broken = "kernel void broken() { undeclared_thing; }";
  clBuildProgram(clCreateProgramWithSource(rig.context, 1, &broken, nullptr, nullptr), 0, nullptr,
                 nullptr, nullptr, nullptr);
}

SCENE(kernel_per_launch) {
  cl_program program = rig.build("kernel void once(global int* out) { *out = 1; }");
  const clwhy::Phase phase("scene");
  for (int i = 0; i < 50; i++) CHECK(clReleaseKernel(rig.kernel(program, "once")));
}

// The loader turns a null queue or kernel down before anything reads these pointers.
SCENE(unreadable) {
  const example::Launch tiny = rig.tiny();
  auto* page = static_cast<char*>(
      mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const auto* list = reinterpret_cast<const cl_event*>(page + 4096 - sizeof(cl_event));
  const clwhy::Phase phase("scene");
  std::printf("%d\n", clEnqueueMarkerWithWaitList(nullptr, 2, list, nullptr));
  mprotect(page + 4096, 4096, PROT_NONE);
  std::printf("%d\n", clEnqueueMarkerWithWaitList(nullptr, 2, list, nullptr));
  std::printf("%d\n", clEnqueueMarkerWithWaitList(nullptr, UINT32_MAX, list, nullptr));
  const auto* wild = reinterpret_cast<const size_t*>(0x10000);
  std::printf("%d\n", clSetKernelArg(nullptr, 0, 4, wild));
  std::printf("%d\n",
              clEnqueueNDRangeKernel(nullptr, nullptr, 1, wild, wild, wild, 0, nullptr, nullptr));
  clEnqueueNDRangeKernel(rig.queue, tiny.kernel, 1, nullptr, &tiny.global, nullptr, 1, list + 1,
                         nullptr);
}

SCENE(helpers) {
  const clwhy::Phase phase("scene");
  for (int i = 0; i < 3; i++) {
    flush_in_outer_helper(rig.queue);  // first
    flush_in_outer_helper(rig.queue);  // second
    flush_in_helper(rig.queue);        // third
  }
}

SCENE(many_stacks) {
  const clwhy::Phase phase("scene");
  for (int i = 0; i < 2; i++) flush_in_tree(rig.queue, 12);
}

SCENE(unified_memory) {
  const clwhy::Phase phase("scene");
  void* memory = EXTENSION(clSharedMemAllocINTEL)(rig.context, rig.device, nullptr, 64, 0, nullptr);
  const int pattern = 42;
  CHECK(EXTENSION(clEnqueueMemFillINTEL)(rig.queue, memory, &pattern, 4, 64, 0, nullptr, nullptr));
  CHECK(clFinish(rig.queue));
  std::printf("%d\n", *static_cast<int*>(memory));
  CHECK(EXTENSION(clMemFreeINTEL)(rig.context, memory));
}

SCENE(command_buffer) {
  if (!EXTENSION(clCreateCommandBufferKHR)) return;
  cl_mem buffer = rig.buffer(64);
  const clwhy::Phase phase("scene");
  cl_command_buffer_khr commands =
      EXTENSION(clCreateCommandBufferKHR)(1, &rig.queue, nullptr, nullptr);
  int value = 42;
  CHECK(EXTENSION(clCommandFillBufferKHR)(commands, nullptr, buffer, &value, 4, 0, 64, 0, nullptr,
                                          nullptr, nullptr));
  CHECK(EXTENSION(clFinalizeCommandBufferKHR)(commands));
  CHECK(EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, commands, 0, nullptr, nullptr));
  CHECK(clFinish(rig.queue));
  value = 0;
  CHECK(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 60, 4, &value, 0, nullptr, nullptr));
  std::printf("%d\n", value);
}
