// Bad calls that no runtime dies of.
#include "programs.hpp"

namespace example {
namespace {

void bad_sizes(Rig& rig) {
  cl_command_queue q = rig.queue;
  cl_kernel k = kernel_with(rig, "twice", rig.buffer(size), 1);
  const size_t sides[] = {30, 20, 1, 1}, tile[] = {10, 16}, huge[] = {1 << 20}, last[] = {SIZE_MAX};
  // expect: error invalid-work-size dimensions "has 0 dimensions"
  clEnqueueNDRangeKernel(q, k, 0, nullptr, sides, nullptr, NO_EVENTS);
  // expect: error invalid-work-size dimensions "use 1 to 3"
  clEnqueueNDRangeKernel(q, k, 4, nullptr, sides, nullptr, NO_EVENTS);
  // expect: error invalid-work-size not-a-multiple "use 10x10, or pad to 30x32"
  clEnqueueNDRangeKernel(q, k, 2, nullptr, sides, tile, NO_EVENTS);
  // expect: error invalid-work-size "local size 1048576"
  clEnqueueNDRangeKernel(q, k, 1, nullptr, huge, huge, NO_EVENTS);
  // expect: invalid-work-size offset-too-large
  clEnqueueNDRangeKernel(q, k, 1, last, sides, nullptr, NO_EVENTS);
  CHECK(clFinish(q));
}

void bad_arguments(Rig& rig) {
  cl_mem data = rig.buffer(size);
  cl_kernel twice = kernel_named(rig, "twice"), shared = kernel_named(rig, "shared");
  // expect: error argument-index "the kernel takes 2"
  clSetKernelArg(twice, 2, sizeof data, &data);
  // expect: error argument-size "`out`) takes a cl_mem of 8 bytes, but the size given is 4"
  clSetKernelArg(twice, 0, sizeof(float), &data);
  // expect: error argument-size "`n`) has type int, of 4 bytes"
  clSetKernelArg(twice, 1, sizeof length, &length);
  // expect: error argument-value "`n`"
  clSetKernelArg(twice, 1, sizeof(int), nullptr);
  // expect: error unset-argument "argument 0 (`out`) and argument 1 (`n`) were never set"
  START(rig.queue, twice, NO_EVENTS);
  // expect: error argument-value "is __local"
  clSetKernelArg(shared, 1, sizeof data, &data);
}

void bad_transfers(Rig& rig) {
  cl_command_queue q = rig.queue;
  cl_mem a = rig.buffer(size), b = rig.buffer(size / 2);
  void* host = pageable(2 * size);
  // expect: error out-of-range "use at most 4096 bytes"
  clEnqueueWriteBuffer(q, a, CL_TRUE, 0, 2 * size, host, NO_EVENTS);
  // expect: error out-of-range "which has 2048 bytes"
  clEnqueueCopyBuffer(q, a, b, 0, 0, size, NO_EVENTS);
  // expect: error copy-overlap
  clEnqueueCopyBuffer(q, a, a, 0, 100, 200, NO_EVENTS);
  // expect: error null-pointer
  clEnqueueReadBuffer(q, a, CL_TRUE, 0, size, nullptr, NO_EVENTS);
  // expect: error fill-pattern
  clEnqueueFillBuffer(q, a, host, 4, 2, 64, NO_EVENTS);
  // expect: error out-of-range
  clEnqueueMapBuffer(q, a, CL_TRUE, CL_MAP_READ, size, 4, NO_EVENTS, nullptr);
  // expect: error not-mapped
  clEnqueueUnmapMemObject(q, a, host, NO_EVENTS);
  const size_t zero[3] = {}, tall[] = {64, 65, 1}, flat[] = {64, 8, 0};
  // expect: error out-of-range "size 4160"
  clEnqueueReadBufferRect(q, a, CL_TRUE, zero, zero, tall, 64, 0, 0, 0, host, NO_EVENTS);
  // expect: error zero-size "dimension 2"
  clEnqueueReadBufferRect(q, a, CL_TRUE, zero, zero, flat, 64, 0, 0, 0, host, NO_EVENTS);
  // expect: error row-pitch
  clEnqueueReadBufferRect(q, a, CL_TRUE, zero, zero, tall, 16, 0, 0, 0, host, NO_EVENTS);
  cl_mem sealed = rig.buffer(size, CL_MEM_HOST_NO_ACCESS);
  // expect: error host-access
  clEnqueueReadBuffer(q, sealed, CL_TRUE, 0, size, host, NO_EVENTS);

  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  const cl_image_desc desc{CL_MEM_OBJECT_IMAGE2D, 16, 16};
  cl_mem image = clCreateImage(rig.context, 0, &format, &desc, nullptr, nullptr);
  const size_t in_bytes[] = {64, 16, 1};
  // expect: error out-of-range "pixels, not bytes"
  clEnqueueReadImage(q, image, CL_TRUE, zero, in_bytes, 0, 0, host, NO_EVENTS);
  // expect: error wrong-type "it takes a buffer, but is given image"
  clEnqueueReadBuffer(q, image, CL_TRUE, 0, 64, host, NO_EVENTS);
  const cl_image_format floats{CL_RGBA, CL_FLOAT};
  cl_mem other = clCreateImage(rig.context, 0, &floats, &desc, nullptr, nullptr);
  const size_t corner[] = {4, 4, 1}, cube[] = {16, 8, 2};
  // expect: error image-format "is CL_RGBA / CL_FLOAT"
  clEnqueueCopyImage(q, image, other, zero, zero, corner, NO_EVENTS);
  // expect: error slice-pitch "less than 8 rows of 16 bytes"
  clEnqueueReadBufferRect(q, a, CL_TRUE, zero, zero, cube, 16, 64, 0, 0, host, NO_EVENTS);
  // expect: error no-region "an origin is NULL"
  clEnqueueReadBufferRect(q, a, CL_TRUE, nullptr, zero, cube, 0, 0, 0, 0, host, NO_EVENTS);
  CHECK(clFinish(q));
}

void bad_creations(Rig& rig) {
  cl_context c = rig.context;
  cl_mem whole = rig.buffer(size);
  // expect: error zero-size
  clCreateBuffer(c, 0, 0, nullptr, nullptr);
  // expect: error allocation-too-large "negative number"
  clCreateBuffer(c, 0, static_cast<size_t>(-4), nullptr, nullptr);
  // expect: error host-pointer "no flag says"
  clCreateBuffer(c, CL_MEM_READ_ONLY, 8, &whole, nullptr);
  // expect: error host-pointer "is NULL"
  clCreateBuffer(c, CL_MEM_COPY_HOST_PTR, 8, nullptr, nullptr);
  // expect: error exclusive-flags
  clCreateBuffer(c, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 8, nullptr, nullptr);
  const cl_buffer_region beyond{2048, size};
  // expect: error out-of-range "at most 2048"
  clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &beyond, nullptr);
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  const cl_image_desc wide{CL_MEM_OBJECT_IMAGE2D, 1 << 24, 1};
  // expect: error image-too-large
  clCreateImage(c, 0, &format, &wide, nullptr, nullptr);
  const cl_image_format three_floats{CL_RGB, CL_FLOAT};
  const cl_image_desc small{CL_MEM_OBJECT_IMAGE2D, 16, 16};
  // expect: image-format "no CL_RGB / CL_FLOAT images"
  clCreateImage(c, 0, &three_floats, &small, nullptr, nullptr);
  const cl_image_desc in_pixels{CL_MEM_OBJECT_IMAGE2D, 16, 16, 0, 0, 16};
  // expect: row-pitch "from 64 on"
  clCreateImage(c, CL_MEM_COPY_HOST_PTR, &format, &in_pixels, pageable(size), nullptr);
  // expect: error allocation-too-large "It returned NULL"
  clSVMAlloc(c, CL_MEM_READ_WRITE, size_t{1} << 50, 0);
  // expect: error null-handle "the context is NULL"
  clCreateUserEvent(nullptr, nullptr);
  // expect: error null-handle "the device is NULL"
  clCreateCommandQueue(c, nullptr, 0, nullptr);
}

cl_program from_source(const Rig& rig, const char* source) {
  return clCreateProgramWithSource(rig.context, 1, &source, nullptr, nullptr);
}

void bad_builds(Rig& rig) {
  cl_program typo = from_source(rig, "kernel void f(global int* a) {\r\n\t*a = 1\r\n}\r\n");
  // expect: error not-built "has not been built"
  clCreateKernel(typo, "f", nullptr);
  // expect: error build-failed "2 |  *a = 1"
  clBuildProgram(typo, 0, nullptr, nullptr, nullptr, nullptr);
  char log[8];
  // expect: warning answer-too-long "does not fit in 8 bytes"
  clGetProgramBuildInfo(typo, rig.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, nullptr);
  clCreateKernel(typo, "f", nullptr);

  const char* source = "kernel void f(global int* a) { *a = VALUE; }";
  cl_program fussy = from_source(rig, source);
  // expect: note build-failed "probe"
  clBuildProgram(fussy, 0, nullptr, "", nullptr, nullptr);
  cl_program good = from_source(rig, source);
  CHECK(clBuildProgram(good, 0, nullptr, "-DVALUE=1", nullptr, nullptr));
  rig.kernel(good, "f");
  // expect: error kernels-attached "kernel `f`"
  clBuildProgram(good, 0, nullptr, "-DVALUE=2", nullptr, nullptr);
}

void bad_events(Rig& rig) {
  cl_event done = clCreateUserEvent(rig.context, nullptr);
  // expect: error event-status
  clSetUserEventStatus(done, CL_RUNNING);
  CHECK(clSetUserEventStatus(done, CL_COMPLETE));
  // expect: error set-twice
  clSetUserEventStatus(done, CL_COMPLETE);
  // expect: error empty-wait
  clWaitForEvents(0, nullptr);
  // expect: warning null-handle
  clReleaseEvent(nullptr);
  cl_uint narrow;
  // expect: warning answer-too-long
  clGetDeviceInfo(rig.device, CL_DEVICE_NAME, sizeof narrow, &narrow, nullptr);
  // expect: warning answer-too-long
  clGetDeviceInfo(rig.device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof narrow, &narrow, nullptr);
  cl_event timed;
  CHECK(clEnqueueMarkerWithWaitList(rig.new_queue(CL_QUEUE_PROFILING_ENABLE), 0, nullptr, &timed));
  CHECK(clWaitForEvents(1, &timed));
  // expect: warning answer-too-long "a timestamp does not fit in 4 bytes"
  clGetEventProfilingInfo(timed, CL_PROFILING_COMMAND_END, sizeof narrow, &narrow, nullptr);
  // expect: error error-code "CL_INVALID_VALUE"
  clSetEventCallback(done, CL_COMPLETE, nullptr, nullptr);
}

}  // namespace

void failures(Rig& rig, bool) {
  for (const auto program :
       {bad_sizes, bad_arguments, bad_transfers, bad_creations, bad_builds, bad_events})
    program(rig);
}

}  // namespace example
