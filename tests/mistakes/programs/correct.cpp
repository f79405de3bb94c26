// Correct programs that look like mistakes. None may raise more than a note.
#include <atomic>
#include <mutex>
#include <thread>

#include "programs.hpp"

namespace example {
namespace {

cl_kernel adder(const Rig& rig) { return kernel_named(rig, "add"); }

cl_event start(cl_command_queue queue, cl_kernel kernel, const std::vector<cl_event>& waits = {},
               size_t offset = 0, size_t count = length) {
  cl_event event;
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &count, nullptr, waits.size(),
                               waits.empty() ? nullptr : waits.data(), &event));
  return event;
}

void launches_in_flight(Rig& rig) {
  cl_command_queue queue = rig.new_queue(out_of_order);
  cl_kernel add = adder(rig);
  cl_mem in = rig.resident_buffer(size);
  for (int i = 0; i < 20; i++) {
    cl_mem out = rig.resident_buffer(size);
    set_arguments(add, out, in);
    CHECK(clReleaseEvent(start(queue, add)));
    CHECK(clReleaseMemObject(out));
  }
  set_arguments(add, rig.resident_buffer(size), in);
  start(queue, add, {}, 0, length / 2);
  start(queue, add, {}, length / 2, length / 2);
  CHECK(clFinish(queue));
}

void every_way_to_order(Rig& rig) {
  cl_command_queue queue = rig.new_queue(out_of_order);
  cl_kernel add = adder(rig);
  set_arguments(add, rig.resident_buffer(size), rig.resident_buffer(size));
  start(queue, add);
  CHECK(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
  start(queue, add);
  cl_event marker;
  CHECK(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker));
  cl_event third = start(queue, add, {marker});
  std::thread([&] { CHECK(clWaitForEvents(1, &third)); }).join();
  // The launch that is enqueued first runs last.
  cl_event gate = clCreateUserEvent(rig.context, nullptr);
  start(queue, add, {gate});
  start(rig.queue, add);
  CHECK(clFinish(rig.queue));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(queue));
}

void used_in_callback(Rig& rig) {
  cl_kernel add = adder(rig);
  set_arguments(add, rig.resident_buffer(size), rig.resident_buffer(size));
  static std::atomic<bool> called;
  cl_event gate = clCreateUserEvent(rig.context, nullptr), event = start(rig.queue, add, {gate});
  const auto on_complete = [](cl_event own, cl_int, void*) {
    cl_command_type type;
    CHECK(clGetEventInfo(own, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr));
    called = true;
  };
  CHECK(clSetEventCallback(event, CL_COMPLETE, on_complete, nullptr));
  CHECK(clReleaseEvent(event));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFlush(rig.queue));
  while (!called) sleep_ms(1);
  cl_command_queue other = rig.new_queue();
  start(other, add);
  CHECK(clFinish(other));
}

void threads_with_a_lock(Rig& rig) {
  cl_kernel add = adder(rig);
  cl_mem in = rig.resident_buffer(size);
  std::mutex lock;
  const auto work = [&] {
    cl_command_queue queue = rig.new_queue();
    cl_mem out = rig.resident_buffer(size);
    for (int i = 0; i < 200; i++) {
      const std::lock_guard held(lock);
      set_arguments(add, out, in);
      CHECK(clReleaseEvent(start(queue, add)));
    }
    CHECK(clFinish(queue));
  };
  std::thread first(work), second(work);
  first.join();
  second.join();
}

// Pinned staging memory stays mapped, and each half is reused once its upload is seen complete.
void pinned_staging(Rig& rig) {
  auto* staging = static_cast<char*>(rig.pinned(2 * size));
  cl_command_queue queues[] = {rig.queue, rig.new_queue()};
  cl_mem data[] = {rig.buffer(size), rig.buffer(size)};
  for (size_t i = 0; i < 8; i++) {
    cl_event event;
    char* half = staging + i / 2 % 2 * size;
    if (i % 2) {
      CHECK(clEnqueueReadBuffer(queues[1], data[1], CL_FALSE, 0, size, half, 0, nullptr, &event));
    } else {
      CHECK(clEnqueueWriteBuffer(queues[0], data[0], CL_FALSE, 0, size, half, 0, nullptr, &event));
    }
    CHECK(clFlush(queues[i % 2]));
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE; sleep_ms(1))
      CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                           nullptr));
    CHECK(clReleaseEvent(event));
  }
}

void interleaved_tiles(Rig& rig) {
  cl_command_queue queue = rig.new_queue(out_of_order);
  cl_mem picture = rig.buffer(64 * 64);
  void* host = pageable(64 * 64);
  for (const size_t x : {0, 32}) {
    const size_t origin[] = {x, 0, 0}, region[] = {32, 64, 1};
    CHECK(clEnqueueReadBufferRect(queue, picture, CL_FALSE, origin, origin, region, 64, 0, 64, 0,
                                  host, 0, nullptr, nullptr));
  }
  CHECK(clFinish(queue));
}

void probes(Rig& rig) {
  cl_platform_id platform;
  CHECK(clGetDeviceInfo(rig.device, CL_DEVICE_PLATFORM, sizeof platform, &platform, nullptr));
  cl_uint answer;
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 0, nullptr, &answer);
  // expect: note call-failed
  clGetDeviceInfo(rig.device, 0x4040, sizeof answer, &answer, nullptr);
  cl_kernel add = adder(rig);
  const size_t global = 1 << 16;
  set_arguments(add, rig.resident_buffer(global * 4), rig.resident_buffer(global * 4));
  size_t local = global;
  // expect: note invalid-work-size
  while (clEnqueueNDRangeKernel(rig.queue, add, 1, nullptr, &global, &local, 0, nullptr, nullptr))
    local /= 16;
  CHECK(clFinish(rig.queue));
}

void left_to_exit(Rig& rig) {
  cl_kernel add = adder(rig);
  std::vector<cl_mem> layers(40);
  for (cl_mem& layer : layers) layer = rig.resident_buffer(size);
  for (size_t i = 1; i < layers.size(); i++) {
    set_arguments(add, layers[i], layers[i - 1]);
    rig.run({add, length, 0});
  }
}

}  // namespace

void correct(Rig& rig, bool) {
  for (const auto program :
       {launches_in_flight, every_way_to_order, used_in_callback, threads_with_a_lock,
        pinned_staging, interleaved_tiles, probes, left_to_exit})
    program(rig);
}

}  // namespace example
