#include "common/rig.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

namespace example {
namespace {

constexpr size_t page_size = 4096;

const char* const spin_source = R"(
float work(int rounds, global float* data, int pages) {
  for (size_t p = get_global_id(0); p < pages; p += get_global_size(0)) data[p * 1024] += 1;
  float x = get_global_id(0);
  for (int i = 0; i < rounds; i++) x = x * 0.999f + 0.5f;
  return x;
}
#define ARGS global float* out, int rounds, global float* data, int pages
#define OUT out[get_global_id(0)]
kernel void spin(ARGS) { OUT = work(rounds, data, pages); }
kernel void spin_other(ARGS) { OUT = work(rounds, data, pages) + 1; }
kernel void spin_printf(ARGS) {
  OUT = work(rounds, data, pages);
  if (get_global_id(0) == 0) printf("hello from the device\n");
}
kernel void spin_private(ARGS) {
  float big[4096];
  for (int i = 0; i < 4096; i++) big[i] = i + rounds;
  float x = work(rounds, data, pages);
  big[(int)x & 4095] = x;
  OUT = big[((int)x + pages) & 4095];
}
kernel void tiny(global float* out) { OUT = 1; }
)";

cl_device_id find_device(const std::string& wanted) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  CHECK(clGetPlatformIDs(16, platforms, &count));
  cl_device_id first = nullptr;
  for (cl_uint i = 0; i < std::min(count, 16U); i++) {
    char name[256];
    CHECK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, nullptr));
    cl_device_id device;
    if (!strstr(name, wanted.c_str()) ||
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS)
      continue;
    cl_device_type type;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr));
    if (type & CL_DEVICE_TYPE_GPU) return device;
    if (!first) first = device;
  }
  check(first ? CL_SUCCESS : CL_DEVICE_NOT_FOUND, "finding a device on a platform of that name");
  return first;
}

}  // namespace

void check(cl_int status, const char* what) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "error %d from %s\n", status, what);
  exit(1);
}

void sleep_ms(int duration) { std::this_thread::sleep_for(std::chrono::milliseconds(duration)); }

void* pageable(size_t bytes) {
  void* memory = whole_pages(bytes);
  check(memory ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "whole_pages");
  return memset(memory, 0, bytes);
}

Rig::Rig(const std::string& platform) : device(find_device(platform)) {
  cl_device_type type;
  CHECK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr));
  gpu = (type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU);
  cl_int status;
  context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  check(status, "clCreateContext");
  queue = new_queue();
  width_ = gpu ? 65536 : 4096;
  start_clock();
}

cl_command_queue Rig::new_queue(cl_command_queue_properties properties) const {
  cl_int status;
  cl_command_queue made = clCreateCommandQueue(context, device, properties, &status);
  check(status, "clCreateCommandQueue");
  return made;
}

cl_program Rig::build(const std::string& source, const std::string& options) const {
  const char* text = source.c_str();
  cl_int status;
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, &status);
  check(status, "clCreateProgramWithSource");
  CHECK(clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr));
  return program;
}

cl_kernel Rig::kernel(cl_program program, const char* name) const {
  cl_int status;
  cl_kernel made = clCreateKernel(program, name, &status);
  check(status, name);
  return made;
}

cl_mem Rig::buffer(size_t bytes, cl_mem_flags flags, void* host) const {
  cl_int status;
  cl_mem made = clCreateBuffer(context, flags, bytes, host, &status);
  check(status, "clCreateBuffer");
  return made;
}

cl_mem Rig::resident_buffer(size_t bytes) const {
  cl_mem made = buffer(bytes);
  const float zero = 0;
  CHECK(clEnqueueFillBuffer(queue, made, &zero, sizeof zero, 0, bytes, 0, nullptr, nullptr));
  CHECK(clFinish(queue));
  return made;
}

void* Rig::pinned(size_t bytes) const {
  cl_int status;
  void* host =
      clEnqueueMapBuffer(queue, buffer(bytes, CL_MEM_ALLOC_HOST_PTR), CL_TRUE,
                         CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, &status);
  check(status, "clEnqueueMapBuffer");
  return memset(host, 0, bytes);
}

void Rig::run(const Launch& launch) const {
  ENQUEUE(queue, launch, nullptr);
  CHECK(clFinish(queue));
}

// EXAMPLE_ROUNDS_PER_MS pins the result, so that a case and its twin do the same work.
void Rig::calibrate() {
  scratch_ = resident_buffer(width_ * sizeof(float));
  spins_ = build(spin_source);
  const Launch probe{kernel(spins_, "spin"), width_, 64};
  const char* pinned_rate = getenv("EXAMPLE_ROUNDS_PER_MS");
  rounds_per_ms_ = pinned_rate ? atof(pinned_rate) : 0;
  set_arguments(probe.kernel, scratch_, 0, scratch_, 0);
  run(probe);
  for (int rounds = gpu ? 1 << 15 : 1 << 9; rounds_per_ms_ <= 0; rounds *= 4) {
    set_arguments(probe.kernel, scratch_, rounds, scratch_, 0);
    std::chrono::duration<double, std::milli> best(1e9);
    for (int i = 0; i < 2; i++) {
      const auto before = std::chrono::steady_clock::now();
      run(probe);
      best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - before);
    }
    if (best.count() > 4) rounds_per_ms_ = rounds / best.count();
  }
  if (getenv("EXAMPLE_PRINT_ROUNDS")) printf("rounds per ms: %f\n", rounds_per_ms_);
}

Launch Rig::spin(double ms, const char* name) {
  if (!spins_) calibrate();
  cl_kernel made = kernel(spins_, name);
  set_arguments(made, scratch_, static_cast<int>(ms * rounds_per_ms_), scratch_, 0);
  return {made, width_, 64};
}

void Rig::touch(const Launch& spin, cl_mem data, size_t bytes) {
  const auto pages = static_cast<int>(bytes / page_size);
  CHECK(clSetKernelArg(spin.kernel, 2, sizeof data, &data));
  CHECK(clSetKernelArg(spin.kernel, 3, sizeof pages, &pages));
}

Launch Rig::tiny() {
  if (!spins_) calibrate();
  const Launch launch{kernel(spins_, "tiny"), 64, 64};
  set_arguments(launch.kernel, resident_buffer(64 * sizeof(float)));
  run(launch);
  return launch;
}

}  // namespace example
