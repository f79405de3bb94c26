// Commands whose timing the tests check.
#include <unistd.h>

#include <csignal>
#include <vector>

#include "scene.hpp"
// clang-format off
#include <CL/cl_icd.h>
// clang-format on

namespace {

// Asks the driver itself, so that the recorder does not learn of it. Some drivers publish an
// event's status a moment after the wait or callback that told of its end.
void await_unseen(cl_event event) {
  const cl_icd_dispatch* driver = *reinterpret_cast<cl_icd_dispatch**>(event);
  while (ask<cl_int>(driver->clGetEventInfo, CL_EVENT_COMMAND_EXECUTION_STATUS, event) > 0)
    example::sleep_ms(1);
}

}  // namespace

SCENE(own_readings) {
  const example::Launch tiny = rig.tiny();
  cl_command_queue queue =
      rig.new_queue(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const clwhy::Phase phase("scene");
  std::vector<cl_event> events(20);
  for (cl_event& event : events) ENQUEUE(queue, tiny, &event);
  CHECK(clWaitForEvents(events.size(), events.data()));
  for (cl_event event : events) {
    for (cl_uint stage = 0; stage < 4; stage++)
      std::printf("%lu ", ask<cl_ulong>(clGetEventProfilingInfo,
                                        CL_PROFILING_COMMAND_QUEUED + stage, event));
    std::puts("");
    CHECK(clReleaseEvent(event));
  }
}

SCENE(every_kind) {
  cl_mem a = rig.buffer(4096), b = rig.buffer(4096);
  char host[4096] = {};
  const clwhy::Phase phase("scene");
  CHECK(clEnqueueWriteBuffer(rig.queue, a, CL_FALSE, 0, 4096, host, 0, nullptr, nullptr));
  CHECK(clEnqueueFillBuffer(rig.queue, b, host, 4, 0, 4096, 0, nullptr, nullptr));
  CHECK(clEnqueueCopyBuffer(rig.queue, a, b, 0, 0, 4096, 0, nullptr, nullptr));
  CHECK(clEnqueueBarrierWithWaitList(rig.queue, 0, nullptr, nullptr));
  void* mapped =
      clEnqueueMapBuffer(rig.queue, b, CL_TRUE, CL_MAP_READ, 0, 64, 0, nullptr, nullptr, nullptr);
  CHECK(clEnqueueUnmapMemObject(rig.queue, b, mapped, 0, nullptr, nullptr));
  CHECK(clEnqueueReadBuffer(rig.queue, b, CL_TRUE, 0, 4096, host, 0, nullptr, nullptr));
  std::raise(SIGKILL);
}

SCENE(never_waits) {
  const example::Launch tiny = rig.tiny();
  const clwhy::Phase phase("scene");
  cl_event event;
  ENQUEUE(rig.queue, tiny, nullptr);
  ENQUEUE(rig.queue, tiny, &event);
  CHECK(clFlush(rig.queue));
  await_unseen(event);
}

// Polls a command that waits for a user event, until a signal ends it.
SCENE(polls) {
  cl_event gate = user_event(rig), marker;
  CHECK(clEnqueueMarkerWithWaitList(rig.queue, 1, &gate, &marker));
  while (ask<cl_int>(clGetEventInfo, CL_EVENT_COMMAND_EXECUTION_STATUS, marker) > 0) {
    CHECK(clFlush(rig.queue));
    example::sleep_ms(1);
  }
}

SCENE(stuck) {
  const example::Launch tiny = rig.tiny();
  static cl_event gate = user_event(rig);
  const clwhy::Phase phase("scene");
  ENQUEUE(rig.queue, tiny, nullptr);
  CHECK(clEnqueueNDRangeKernel(rig.queue, tiny.kernel, 1, nullptr, &tiny.global, nullptr, 1, &gate,
                               nullptr));
  std::printf("%d\n", getpid());
  clFinish(rig.queue);
}
