// Each way in which data crosses the API.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

#include "cases.hpp"

namespace example {

std::vector<cl_uint> numbers(cl_uint seed, size_t count) {
  std::vector<cl_uint> made(count);
  for (cl_uint& number : made) number = seed = seed * 1664525 + 1013904223;
  return made;
}

Launch scrambler(Rig& rig, cl_mem data, size_t count) {
  static cl_program program = rig.build(scramble_source);
  const Launch launch{rig.kernel(program, "scramble"), count, 64};
  set_arguments(launch.kernel, data, 7U);
  return launch;
}

void read_back(Rig& rig, cl_mem data, size_t size) {
  std::vector<char> result(size);
  CHECK(clEnqueueReadBuffer(rig.queue, data, CL_TRUE, 0, size, result.data(), 0, nullptr, nullptr));
}

cl_mem filled(Rig& rig, cl_uint seed) {
  return rig.buffer(bytes, CL_MEM_COPY_HOST_PTR, numbers(seed).data());
}

namespace {

void aliases(Rig& rig, bool /*fixed*/) {
  cl_mem parent = filled(rig, 1);
  for (const size_t origin : {0, 1024, 2048}) {
    const cl_buffer_region region{origin, 2048};
    cl_int status;
    cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    CHECK(status);
    rig.run(scrambler(rig, part, 512));
    read_back(rig, part, 2048);
    CHECK(clReleaseMemObject(part));
  }
  read_back(rig, parent);
}

void maps(Rig& rig, bool /*fixed*/) {
  void* host = std::memcpy(pageable(bytes), numbers(2).data(), bytes);
  for (cl_mem data : {filled(rig, 3), rig.buffer(bytes, CL_MEM_USE_HOST_PTR, host)}) {
    for (const cl_map_flags flags :
         {CL_MAP_WRITE_INVALIDATE_REGION, CL_MAP_READ | CL_MAP_WRITE, CL_MAP_READ}) {
      cl_int status;
      void* mapped = clEnqueueMapBuffer(rig.queue, data, CL_FALSE, flags, 512, 1024, 0, nullptr,
                                        nullptr, &status);
      CHECK(status);
      CHECK(clFinish(rig.queue));
      if (flags != CL_MAP_READ) std::memcpy(mapped, numbers(flags).data(), 1024);
      CHECK(clEnqueueUnmapMemObject(rig.queue, data, mapped, 0, nullptr, nullptr));
      rig.run(scrambler(rig, data));
    }
    read_back(rig, data);
  }
}

void rectangles(Rig& rig, bool /*fixed*/) {
  cl_mem data = filled(rig, 4);
  const size_t in_buffer[] = {8, 1, 1}, in_host[] = {4, 2, 0}, region[] = {16, 3, 2};
  std::vector<cl_uint> host = numbers(5);
  CHECK(clEnqueueWriteBufferRect(rig.queue, data, CL_FALSE, in_buffer, in_host, region, 64, 512, 32,
                                 256, host.data(), 0, nullptr, nullptr));
  rig.run(scrambler(rig, data));
  CHECK(clEnqueueReadBufferRect(rig.queue, data, CL_TRUE, in_buffer, in_host, region, 64, 512, 48,
                                480, host.data(), 0, nullptr, nullptr));
  read_back(rig, data);
}

void images(Rig& rig, bool /*fixed*/) {
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc desc{CL_MEM_OBJECT_IMAGE2D, 10, 12};
  cl_int status;
  cl_mem out = clCreateImage(rig.context, 0, &format, &desc, nullptr, &status);
  CHECK(status);
  desc.image_row_pitch = 64;
  cl_mem in =
      clCreateImage(rig.context, CL_MEM_COPY_HOST_PTR, &format, &desc, numbers(6).data(), &status);
  CHECK(status);
  cl_sampler sampler =
      clCreateSampler(rig.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, &status);
  CHECK(status);
  const size_t corner[] = {0, 0, 0}, whole[] = {10, 12, 1}, inside[] = {1, 2, 0},
               part[] = {3, 4, 1};
  CHECK(clEnqueueWriteImage(rig.queue, in, CL_TRUE, inside, part, 20, 0, numbers(7).data(), 0,
                            nullptr, nullptr));
  size_t pitch;
  const size_t lower[] = {5, 7, 0};
  auto* mapped = static_cast<char*>(
      clEnqueueMapImage(rig.queue, in, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, lower, part, &pitch,
                        nullptr, 0, nullptr, nullptr, &status));
  CHECK(status);
  for (size_t row = 0; row < part[1]; row++)
    std::memcpy(mapped + row * pitch, numbers(row).data(), 12);
  CHECK(clEnqueueUnmapMemObject(rig.queue, in, mapped, 0, nullptr, nullptr));

  cl_kernel shift = rig.kernel(
      rig.build(
          "kernel void shift(read_only image2d_t in, write_only image2d_t out, sampler_t s) {\n"
          "  int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
          "  write_imageui(out, at, read_imageui(in, s, at + 1));\n"
          "}"),
      "shift");
  set_arguments(shift, in, out, sampler);
  CHECK(clEnqueueNDRangeKernel(rig.queue, shift, 2, nullptr, whole, nullptr, 0, nullptr, nullptr));
  CHECK(clEnqueueReadImage(rig.queue, out, CL_TRUE, corner, whole, 48, 0, numbers(8).data(), 0,
                           nullptr, nullptr));
}

void* svm_block(Rig& rig, const void* contents) {
  void* block = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, bytes, 0);
  CHECK(clEnqueueSVMMap(rig.queue, CL_TRUE, CL_MAP_WRITE, block, bytes, 0, nullptr, nullptr));
  std::memcpy(block, contents, bytes);
  CHECK(clEnqueueSVMUnmap(rig.queue, block, 0, nullptr, nullptr));
  return block;
}

void svm(Rig& rig, bool /*fixed*/) {
  auto* block = static_cast<cl_uint*>(svm_block(rig, numbers(9).data()));
  CHECK(clEnqueueSVMMemcpy(rig.queue, CL_TRUE, block + 16, numbers(10).data(), 256, 0, nullptr,
                           nullptr));
  const Launch launch = scrambler(rig, nullptr, 512);
  CHECK(clSetKernelArgSVMPointer(launch.kernel, 0, block + 32));
  rig.run(launch);
  CHECK(
      clEnqueueSVMMemcpy(rig.queue, CL_TRUE, numbers(0).data(), block, bytes, 0, nullptr, nullptr));
  CHECK(clEnqueueSVMMap(rig.queue, CL_TRUE, CL_MAP_READ, block, bytes, 0, nullptr, nullptr));
  CHECK(clEnqueueSVMUnmap(rig.queue, block, 0, nullptr, nullptr));
  CHECK(clFinish(rig.queue));
  clSVMFree(rig.context, block);
}

// A write is enqueued while the read that fills its source is still held back.
void relay(Rig& rig, bool /*fixed*/) {
  cl_mem first = filled(rig, 12), second = rig.buffer(bytes);
  std::vector<cl_uint> between = numbers(13);
  cl_event gate = clCreateUserEvent(rig.context, nullptr);
  CHECK(
      clEnqueueReadBuffer(rig.queue, first, CL_FALSE, 0, bytes, between.data(), 1, &gate, nullptr));
  CHECK(clEnqueueWriteBuffer(rig.queue, second, CL_FALSE, 0, bytes, between.data(), 0, nullptr,
                             nullptr));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  read_back(rig, second);
}

// The program overwrites each result as soon as it learns of it: by a wait, a poll, a callback.
void arrivals(Rig& rig, bool /*fixed*/) {
  cl_mem data = filled(rig, 14);
  const Launch launch = scrambler(rig, data);
  static std::vector<cl_uint> result(items);
  static std::atomic<bool> called;
  const auto start = [&] {
    cl_event done;
    ENQUEUE(rig.queue, launch, nullptr);
    CHECK(
        clEnqueueReadBuffer(rig.queue, data, CL_FALSE, 0, bytes, result.data(), 0, nullptr, &done));
    CHECK(clFlush(rig.queue));
    return done;
  };
  cl_event done = start();
  CHECK(clWaitForEvents(1, &done));
  std::fill(result.begin(), result.end(), 1);
  done = start();
  for (cl_int status = CL_QUEUED; status > CL_COMPLETE; sleep_ms(1))
    CHECK(clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
  std::fill(result.begin(), result.end(), 2);
  done = start();
  const auto on_done = [](cl_event, cl_int, void*) {
    std::fill(result.begin(), result.end(), 3);
    called = true;
  };
  CHECK(clSetEventCallback(done, CL_COMPLETE, on_done, nullptr));
  CHECK(clReleaseEvent(done));
  while (!called) sleep_ms(1);
  CHECK(clFinish(rig.queue));
}

// One thread is inside a blocking read until another lets it go.
void threads(Rig& rig, bool /*fixed*/) {
  cl_mem data = filled(rig, 15);
  const Launch launch = scrambler(rig, data);
  cl_event gate = clCreateUserEvent(rig.context, nullptr);
  CHECK(clEnqueueBarrierWithWaitList(rig.queue, 1, &gate, nullptr));
  std::thread other([&] {
    sleep_ms(100);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  });
  ENQUEUE(rig.queue, launch, nullptr);
  read_back(rig, data);
  other.join();
}

void binary(Rig& rig, bool /*fixed*/) {
  cl_program built = rig.build(scramble_source);
  size_t size;
  CHECK(clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
  std::vector<unsigned char> code(size);
  const unsigned char* start = code.data();
  CHECK(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr));
  cl_program loaded =
      clCreateProgramWithBinary(rig.context, 1, &rig.device, &size, &start, nullptr, nullptr);
  CHECK(clBuildProgram(loaded, 0, nullptr, nullptr, nullptr, nullptr));
  Launch launch{nullptr, items, 64};
  CHECK(clCreateKernelsInProgram(loaded, 1, &launch.kernel, nullptr));
  cl_mem data = filled(rig, 16);
  set_arguments(launch.kernel, data, 7U);
  rig.run(launch);
  read_back(rig, data);
}

// 40 frames of one megabyte, of which only four differ.
void repeats(Rig& rig, bool /*fixed*/) {
  cl_mem data = rig.buffer(MiB);
  for (cl_uint frame = 0; frame < 40; frame++) {
    CHECK(clEnqueueWriteBuffer(rig.queue, data, CL_TRUE, 0, MiB, numbers(frame % 4, MiB / 4).data(),
                               0, nullptr, nullptr));
    read_back(rig, data);
  }
}

// One process for all, since starting a driver costs more than any of them.
void portable(Rig& rig, bool fixed) {
  for (const auto part : {aliases, maps, rectangles, images, svm, relay, arrivals, threads})
    part(rig, fixed);
}

}  // namespace

std::vector<Case> data_cases() {
  return {{"portable", portable},
          {"relay", relay},
          {"arrivals", arrivals},
          {"binary", binary},
          {"repeats", repeats}};
}

}  // namespace example
