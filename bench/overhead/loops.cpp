// The loops whose cost overhead.py compares. Prints one JSON object.
//
//   overhead_loops arguments|launches ITERATIONS THREADS [PLATFORM]
#include <sys/resource.h>

#include <algorithm>
#include <barrier>
#include <cstdio>
#include <cstring>
#include <ctime>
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

  void launch_kernels(long iterations) {
    for (cl_int i = 1; i <= iterations; i++) {
      clSetKernelArg(launch.kernel, 0, sizeof out, &out);
      clSetKernelArg(launch.kernel, 1, sizeof in, &in);
      clSetKernelArg(launch.kernel, 2, sizeof i, &i);
      ENQUEUE(queue, launch, nullptr);
      if (i % launches_per_finish == 0) CHECK(clFinish(queue));
    }
    calls = iterations * 4 + iterations / launches_per_finish;
  }

  void measure(bool launches, long iterations) {
    const double cpu = nanoseconds(CLOCK_THREAD_CPUTIME_ID), wall = nanoseconds(CLOCK_MONOTONIC);
    launches ? launch_kernels(iterations) : set_arguments(iterations);
    cpu_ns = nanoseconds(CLOCK_THREAD_CPUTIME_ID) - cpu;
    wall_ns = nanoseconds(CLOCK_MONOTONIC) - wall;
  }
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs("usage: overhead_loops arguments|launches ITERATIONS THREADS [PLATFORM]\n", stderr);
    return 2;
  }
  const bool launches = std::strcmp(argv[1], "launches") == 0;
  const long iterations = std::stol(argv[2]);
  const example::Rig rig(argc > 4 ? argv[4] : "");
  cl_program program = rig.build(
      "kernel void add(global int* out, global const int* in, int n) { *out = *in + n; }");
  std::vector<Worker> workers(std::stoul(argv[3]));
  for (Worker& worker : workers) {
    worker = {rig.new_queue(), {rig.kernel(program, "add"), 1, 1}, rig.buffer(64), rig.buffer(64)};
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
      worker.measure(launches, iterations);
      shared = worker;
    });
  for (std::thread& thread : threads) thread.join();

  double calls = 0, cpu_ns = 0, wall_ns = 0;
  for (const Worker& worker : workers) {
    calls += static_cast<double>(worker.calls);
    cpu_ns += worker.cpu_ns;
    wall_ns += worker.wall_ns;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("{\"calls\": %.0f, \"cpu_ns\": %.2f, \"wall_ns\": %.2f, \"peak_kib\": %ld}\n", calls,
              cpu_ns / calls, wall_ns / calls, usage.ru_maxrss);
}
