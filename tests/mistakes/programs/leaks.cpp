// Objects that pile up, and objects that only seem to.
#include <deque>

#include "programs.hpp"

namespace example {
namespace {

constexpr int frames = 64;

void forgotten(Rig& rig) {
  cl_kernel clear = kernel_with(rig, "clear", rig.buffer(size));
  for (int i = 0; i < frames; i++) {
    cl_event event;
    // expect: warning leak "64 events"
    START(rig.queue, clear, 0, nullptr, &event);
    CHECK(clWaitForEvents(1, &event));
    // expect: note leak "clReleaseCommandQueue"
    if (i % 4 == 0) clCreateCommandQueue(rig.context, rig.device, 0, nullptr);
  }
}

void retained_once_too_often_late_in_the_run(Rig& rig) {
  for (int i = 0; i < frames; i++) {
    // expect: warning leak "holding 20 MiB"
    cl_mem scratch = clCreateBuffer(rig.context, 0, MiB, nullptr, nullptr);
    if (i >= frames - 20) CHECK(clRetainMemObject(scratch));
    CHECK(clEnqueueFillBuffer(rig.queue, scratch, &i, sizeof i, 0, size, NO_EVENTS));
    CHECK(clReleaseMemObject(scratch));
  }
}

void forgotten_as_the_input_grows(Rig& rig) {
  for (int i = 0; i < frames; i++) {
    // expect: warning leak "64 memory objects"
    cl_mem scratch = clCreateBuffer(rig.context, 0, MiB / 2 + i * KiB, nullptr, nullptr);
    CHECK(clEnqueueFillBuffer(rig.queue, scratch, &i, sizeof i, 0, size, NO_EVENTS));
  }
}

void a_window_of_recent_frames(Rig& rig) {
  std::deque<cl_mem> recent;
  for (int i = 0; i < frames; i++) {
    recent.push_back(clCreateBuffer(rig.context, 0, size, nullptr, nullptr));
    CHECK(clEnqueueFillBuffer(rig.queue, recent.back(), &i, sizeof i, 0, size, NO_EVENTS));
    if (recent.size() <= 16) continue;
    CHECK(clReleaseMemObject(recent.front()));
    recent.pop_front();
  }
}

void made_once_and_left(Rig& rig) {
  cl_mem spare[12];
  for (cl_mem& one : spare) one = clCreateBuffer(rig.context, 0, size, nullptr, nullptr);
  cl_kernel clear = kernel_with(rig, "clear", spare[0]);
  cl_event steps[12];
  for (cl_event& step : steps) START(rig.queue, clear, 0, nullptr, &step);
  cl_event batch[48];
  for (cl_event& step : batch) START(rig.queue, clear, 0, nullptr, &step);
  CHECK(clWaitForEvents(48, batch));
}

}  // namespace

void leaks(Rig& rig, bool) {
  for (const auto program :
       {forgotten, forgotten_as_the_input_grows, retained_once_too_often_late_in_the_run,
        a_window_of_recent_frames, made_once_and_left})
    program(rig);
  CHECK(clFinish(rig.queue));
}

}  // namespace example
