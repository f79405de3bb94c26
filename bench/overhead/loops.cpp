// The loops whose cost overhead.py compares. Prints one JSON object.
//
//   overhead_loops arguments|launches|events|waits|writes ITERATIONS THREADS [PLATFORM]
//
// With OVERHEAD_PROFILING set, its queues have the profiling flag that the recorder would add.
#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <algorithm>
#include <barrier>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "common/rig.hpp"

namespace {

constexpr long launches_per_finish = 100;

double nanoseconds(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) * 1e9 + static_cast<double>(now.tv_nsec);
}

long peak_kib() {
#ifdef _WIN32
  return 0;  // not measured
#else
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
#endif
}

// Each thread has its own queue, kernel and buffers, so the driver gives it no reason to wait.
struct Worker {
  cl_command_queue queue;
  example::Launch launch;
  cl_mem in, out;
  long calls = 0;
  double cpu_ns = 0, wall_ns = 0;

  void set_arguments(long iterations) {
    for (cl_int i = 0; i < iterations; i++) clSetKernelArg(launch.kernel, 2, sizeof i, &i);
    calls = iterations;
  }

  template <bool takes_event, bool waits>
  void launch_kernels(long iterations) {
    for (cl_int i = 1; i <= iterations; i++) {
      clSetKernelArg(launch.kernel, 0, sizeof out, &out);
      clSetKernelArg(launch.kernel, 1, sizeof in, &in);
      clSetKernelArg(launch.kernel, 2, sizeof i, &i);
      cl_event event = nullptr;
      ENQUEUE(queue, launch, takes_event ? &event : nullptr);
      if (waits) CHECK(clWaitForEvents(1, &event));
      if (takes_event) clReleaseEvent(event);
      if (i % launches_per_finish == 0) CHECK(clFinish(queue));
    }
    calls = iterations * (4 + takes_event + waits) + iterations / launches_per_finish;
  }

  void write_words(long iterations) {
    for (cl_int i = 0; i < iterations; i++)
      CHECK(clEnqueueWriteBuffer(queue, in, CL_TRUE, 0, sizeof i, &i, 0, nullptr, nullptr));
    calls = iterations;
  }

  void measure(void (Worker::*loop)(long), long iterations) {
    const double cpu = nanoseconds(CLOCK_THREAD_CPUTIME_ID), wall = nanoseconds(CLOCK_MONOTONIC);
    (this->*loop)(iterations);
    cpu_ns = nanoseconds(CLOCK_THREAD_CPUTIME_ID) - cpu;
    wall_ns = nanoseconds(CLOCK_MONOTONIC) - wall;
  }
};

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (Worker::*)(long)> loops = {
      {"arguments", &Worker::set_arguments},
      {"launches", &Worker::launch_kernels<false, false>},
      {"events", &Worker::launch_kernels<true, false>},
      {"waits", &Worker::launch_kernels<true, true>},
      {"writes", &Worker::write_words}};
  const auto loop = loops.find(argc < 4 ? "" : argv[1]);
  if (loop == loops.end()) {
    std::fputs("usage: overhead_loops LOOP ITERATIONS THREADS [PLATFORM]\n", stderr);
    return 2;
  }
  const cl_command_queue_properties flags =
      std::getenv("OVERHEAD_PROFILING") ? CL_QUEUE_PROFILING_ENABLE : 0;
  const long iterations = std::stol(argv[2]);
  const example::Rig rig(argc > 4 ? argv[4] : "");
  cl_program program = rig.build(
      "kernel void add(global int* out, global const int* in, int n) { *out = *in + n; }");
  std::vector<Worker> workers(std::stoul(argv[3]));
  for (Worker& worker : workers) {
    worker = {
        rig.new_queue(flags), {rig.kernel(program, "add"), 1, 1}, rig.buffer(64), rig.buffer(64)};
    example::set_arguments(worker.launch.kernel, worker.out, worker.in, 0);
    rig.run(worker.launch);
  }

  std::barrier start(static_cast<std::ptrdiff_t>(workers.size()));
  std::vector<std::thread> threads;
  threads.reserve(workers.size());
  for (Worker& shared : workers)
    threads.emplace_back([&] {
      Worker worker = shared;
      start.arrive_and_wait();
      worker.measure(loop->second, iterations);
      shared = worker;
    });
  for (std::thread& thread : threads) thread.join();

  double calls = 0, cpu_ns = 0, wall_ns = 0;
  for (const Worker& worker : workers) {
    calls += static_cast<double>(worker.calls);
    cpu_ns += worker.cpu_ns;
    wall_ns += worker.wall_ns;
  }

  std::printf("{\"calls\": %.0f, \"cpu_ns\": %.2f, \"wall_ns\": %.2f, \"peak_kib\": %ld}\n", calls,
              cpu_ns / calls, wall_ns / calls, peak_kib());
}
