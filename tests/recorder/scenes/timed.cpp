// Commands whose timing the tests check.
#include <unistd.h>

#include <csignal>
#include <thread>
#include <vector>

#include "scene.hpp"

namespace {

void flood(const example::Rig& rig, const example::Launch& launch, int launches) {
  for (int i = 1; i <= launches; i++) {
    ENQUEUE(rig.queue, launch, nullptr);
    if (i % 100 == 0 || i == launches) CHECK(clFinish(rig.queue));
  }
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

// One line launches one kernel throughout; only an argument makes it long.
SCENE(flood_then_long) {
  cl_program program = rig.build(
      "kernel void work(global float* out, int rounds) {"
      "  float x = *out; for (int i = 0; i < rounds; i++) x = x * 0.999f + 0.5f; *out = x; }");
  const example::Launch work{rig.kernel(program, "work"), 1, 1};
  cl_mem out = rig.resident_buffer(4096);
  struct Phase {
    const char* name;
    int rounds, launches;
  };
  for (const Phase& phase : {Phase{"flood", 1, 10'000}, Phase{"long", 2'000'000, 3}}) {
    const clwhy::Phase named(phase.name);
    example::set_arguments(work.kernel, out, phase.rounds);
    flood(rig, work, phase.launches);
  }
}

SCENE(slow_wait) {
  cl_event gate = user_event(rig), marker;
  CHECK(clEnqueueMarkerWithWaitList(rig.queue, 1, &gate, &marker));
  const std::jthread opener([&] {
    example::sleep_ms(500);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  });
  CHECK(clWaitForEvents(1, &marker));
}

SCENE(never_waits) {
  const example::Launch tiny = rig.tiny();
  const clwhy::Phase phase("scene");
  cl_event event;
  ENQUEUE(rig.queue, tiny, nullptr);
  ENQUEUE(rig.queue, tiny, &event);
  static volatile std::sig_atomic_t ended;
  CHECK(clSetEventCallback(
      event, CL_COMPLETE, [](cl_event, cl_int, void*) { ended = 1; }, nullptr));
  CHECK(clFlush(rig.queue));
  while (!ended) example::sleep_ms(1);
  example::sleep_ms(20);
}

SCENE(stuck) {
  const example::Launch tiny = rig.tiny();
  static cl_event gate = user_event(rig);
  const clwhy::Phase phase("scene");
  ENQUEUE(rig.queue, tiny, nullptr);
  CHECK(clEnqueueNDRangeKernel(rig.queue, tiny.kernel, 1, nullptr, &tiny.global, nullptr, 1, &gate,
                               nullptr));
  std::signal(SIGALRM, [](int) { std::raise(SIGKILL); });
  alarm(2);
  clFinish(rig.queue);
}
