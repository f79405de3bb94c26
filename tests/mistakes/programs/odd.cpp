// Corners of the specification that few programs visit. All are legal.
#include <atomic>

#include "programs.hpp"

namespace example {
namespace {

// As a tuner does it: the type of a parameter and the required size both change.
void one_program_built_twice(Rig& rig) {
  const char* source =
      "kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))\n"
      "void set(global T* out, T value) { out[get_global_id(0)] = value; }";
  cl_program program = clCreateProgramWithSource(rig.context, 1, &source, nullptr, nullptr);
  cl_mem out = rig.buffer(2 * size);
  const auto attempt = [&](const char* options, auto value, size_t group) {
    CHECK(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr));
    cl_kernel kernel = rig.kernel(program, "set");
    set_arguments(kernel, out, value);
    rig.run({kernel, length, group});
    CHECK(clReleaseKernel(kernel));
  };
  attempt("-DT=int -DGROUP=8", cl_int{1}, 8);
  attempt("-DT=long -DGROUP=16", cl_long{1}, 16);
}

void a_sweep_of_local_sizes(Rig& rig) {
  cl_kernel twice = kernel_with(rig, "twice", rig.buffer(size), 0);
  for (const size_t local : {8, 16, 24})
    // expect: note invalid-work-size not-a-multiple
    clEnqueueNDRangeKernel(rig.queue, twice, 1, nullptr, &length, &local, NO_EVENTS);
  CHECK(clFinish(rig.queue));
}

void svm_freed_by_its_callback(Rig& rig) {
  static std::atomic<bool> freed;
  void* block = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, size, 0);
  const int zero = 0;
  CHECK(clEnqueueSVMMemFill(rig.queue, block, &zero, sizeof zero, size, NO_EVENTS));
  const auto free_it = [](cl_command_queue, cl_uint, void** blocks, void* context) {
    clSVMFree(static_cast<cl_context>(context), blocks[0]);
    freed = true;
  };
  CHECK(clEnqueueSVMFree(rig.queue, 1, &block, free_it, rig.context, NO_EVENTS));
  CHECK(clFinish(rig.queue));
  while (!freed) sleep_ms(1);
  clSVMFree(rig.context, nullptr);
}

void read_by_host_and_kernel_at_once(Rig& rig) {
  cl_mem in = rig.resident_buffer(size);
  void* first =
      clEnqueueMapBuffer(rig.queue, in, CL_TRUE, CL_MAP_READ, 0, size, NO_EVENTS, nullptr);
  void* again =
      clEnqueueMapBuffer(rig.queue, in, CL_TRUE, CL_MAP_READ, 0, size, NO_EVENTS, nullptr);
  rig.run({kernel_with(rig, "lax_add", rig.resident_buffer(size), in), length, 0});
  for (void* mapped : {first, again})
    CHECK(clEnqueueUnmapMemObject(rig.queue, in, mapped, NO_EVENTS));
  CHECK(clFinish(rig.queue));
}

void copies_within_one_buffer(Rig& rig) {
  cl_mem whole = rig.resident_buffer(2 * size);
  CHECK(clEnqueueCopyBuffer(rig.queue, whole, whole, 0, size, size, NO_EVENTS));
  const size_t left[] = {0, 0, 0}, right[] = {32, 0, 0}, half[] = {32, 64, 1};
  CHECK(
      clEnqueueCopyBufferRect(rig.queue, whole, whole, left, right, half, 64, 0, 64, 0, NO_EVENTS));
  const cl_buffer_region regions[] = {{0, size}, {size, size}};
  cl_mem low = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &regions[0], nullptr);
  cl_mem high = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &regions[1], nullptr);
  CHECK(clReleaseMemObject(whole));
  CHECK(clEnqueueCopyBuffer(rig.queue, low, high, 0, 0, size, NO_EVENTS));
  CHECK(clFinish(rig.queue));
}

void layers_of_images(Rig& rig) {
  cl_command_queue queue = rig.new_queue(out_of_order);
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  const cl_image_desc lines{CL_MEM_OBJECT_IMAGE1D_ARRAY, 16, 0, 0, 4},
      sheets{CL_MEM_OBJECT_IMAGE2D_ARRAY, 16, 4, 0, 4};
  cl_mem flat = clCreateImage(rig.context, 0, &format, &lines, nullptr, nullptr);
  cl_mem deep = clCreateImage(rig.context, 0, &format, &sheets, nullptr, nullptr);
  void* host = pageable(size);
  for (const size_t layer : {0, 2}) {
    const size_t line[] = {0, layer, 0}, two_lines[] = {16, 2, 1};
    const size_t sheet[] = {0, 0, layer}, two_sheets[] = {16, 4, 2};
    CHECK(clEnqueueWriteImage(queue, flat, CL_FALSE, line, two_lines, 0, 128, host, NO_EVENTS));
    CHECK(clEnqueueWriteImage(queue, deep, CL_FALSE, sheet, two_sheets, 80, 400, host, NO_EVENTS));
  }
  CHECK(clFinish(queue));
}

void a_very_long_wait_list(Rig& rig) {
  cl_event done;
  CHECK(clEnqueueMarkerWithWaitList(rig.queue, 0, nullptr, &done));
  CHECK(clFinish(rig.queue));
  const std::vector<cl_event> repeats(20'000, done);
  CHECK(clWaitForEvents(repeats.size(), repeats.data()));
}

void objects_found_through_others(Rig& rig) {
  cl_kernel clear = kernel_with(rig, "clear", rig.buffer(size));
  cl_command_queue queue = rig.new_queue();
  cl_event event;
  CHECK(START(queue, clear, 0, nullptr, &event));
  cl_command_queue found;
  CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof found, &found, nullptr));
  CHECK(clRetainCommandQueue(found));
  CHECK(clReleaseCommandQueue(queue));
  CHECK(clFinish(found));
  CHECK(clReleaseCommandQueue(found));
  CHECK(clWaitForEvents(1, &event));
}

}  // namespace

void odd(Rig& rig, bool) {
  for (const auto program :
       {one_program_built_twice, a_sweep_of_local_sizes, svm_freed_by_its_callback,
        read_by_host_and_kernel_at_once, copies_within_one_buffer, layers_of_images,
        a_very_long_wait_list, objects_found_through_others})
    program(rig);
}

}  // namespace example
