// Calls that should return at once, and do not. Most stall only on NVIDIA's driver.
// Each case has a twin, NAME-fixed, that follows the advice.

#include <atomic>
#include <cstdlib>
#include <thread>

#include "common/cases.hpp"

namespace example {
namespace {

constexpr double kernel_ms = 50;

// Five kernels on an in-order queue; the third is the one to watch.
void five(Rig& rig, const Launch& third) {
  const Launch usual = rig.spin(kernel_ms);
  rig.start_clock();
  ENQUEUE(rig.queue, usual, nullptr);
  ENQUEUE(rig.queue, usual, nullptr);
  ENQUEUE(rig.queue, third, nullptr);
  ENQUEUE(rig.queue, usual, nullptr);
  ENQUEUE(rig.queue, usual, nullptr);
  CHECK(clFinish(rig.queue));
}

// Starts 100 ms of device work, which host_work() can overlap unless a call in between waits.
void keep_device_busy(Rig& rig) {
  const Launch usual = rig.spin(kernel_ms);
  rig.start_clock();
  ENQUEUE(rig.queue, usual, nullptr);
  ENQUEUE(rig.queue, usual, nullptr);
  CHECK(clFlush(rig.queue));
}

void host_work() { sleep_ms(80); }

void control(Rig& rig, bool /*fixed*/) { five(rig, rig.spin(kernel_ms)); }

void five_kernels(Rig& rig, bool fixed) {
  const Launch third = rig.spin(kernel_ms, "spin_other");
  rig.run(third);
  cl_int status;
  cl_mem table =
      clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, 4 * KiB, pageable(4 * KiB), &status);
  CHECK(status);
  if (fixed) CHECK(clEnqueueMigrateMemObjects(rig.queue, 1, &table, 0, 0, nullptr, nullptr));
  Rig::touch(third, table, 4 * KiB);
  five(rig, third);
}

void device_printf(Rig& rig, bool fixed) {
  const Launch third = rig.spin(kernel_ms, fixed ? "spin_other" : "spin_printf");
  five(rig, third);
}

void private_memory(Rig& rig, bool fixed) {
  if (fixed) rig.run(rig.spin(0, "spin_private"));
  five(rig, rig.spin(kernel_ms, "spin_private"));
}

void queue_full(Rig& rig, bool fixed) {
  const Launch brief = rig.spin(0.5);
  rig.start_clock();
  for (int i = 0; i < 1400; i++) {
    if (fixed && i % 200 == 0) CHECK(clFinish(rig.queue));
    ENQUEUE(rig.queue, brief, nullptr);
  }
  CHECK(clFinish(rig.queue));
}

void pageable_transfer(Rig& rig, bool fixed) {
  const size_t bytes = 64 * MiB;
  cl_mem data = rig.resident_buffer(bytes);
  void* host = fixed ? rig.pinned(bytes) : pageable(bytes);
  keep_device_busy(rig);
  CHECK(clEnqueueWriteBuffer(rig.queue, data, CL_FALSE, 0, bytes, host, 0, nullptr, nullptr));
  host_work();
  CHECK(clFinish(rig.queue));
}

void blocking_write(Rig& rig, bool fixed) {
  cl_mem input = rig.resident_buffer(4 * KiB);
  void* host = pageable(4 * KiB);
  keep_device_busy(rig);
  const cl_bool blocking = fixed ? CL_FALSE : CL_TRUE;
  CHECK(clEnqueueWriteBuffer(rig.queue, input, blocking, 0, 4 * KiB, host, 0, nullptr, nullptr));
  host_work();
  CHECK(clFinish(rig.queue));
}

void release_while_busy(Rig& rig, bool fixed) {
  cl_mem unrelated = rig.resident_buffer(16 * MiB);
  keep_device_busy(rig);
  if (!fixed) CHECK(clReleaseMemObject(unrelated));
  host_work();
  CHECK(clFinish(rig.queue));
  if (fixed) CHECK(clReleaseMemObject(unrelated));
}

void build_while_busy(Rig& rig, bool fixed) {
  const char* source = "kernel void f(global float* x) { x[0] = sin(x[1]); }";
  const Launch slow = rig.spin(600);
  rig.start_clock();
  if (fixed) rig.build(source);
  ENQUEUE(rig.queue, slow, nullptr);
  CHECK(clFlush(rig.queue));
  if (!fixed) rig.build(source);
  sleep_ms(400);
  CHECK(clFinish(rig.queue));
}

// One thread waits for a result while another feeds a queue of its own.
void contention(Rig& rig, bool fixed) {
  const Launch tiny = rig.tiny(), slow = rig.spin(200);
  cl_command_queue own_queue = rig.new_queue();
  cl_mem result = rig.resident_buffer(MiB);
  void* host = pageable(MiB);
  rig.start_clock();
  std::thread reader([&] {
    ENQUEUE(rig.queue, slow, nullptr);
    if (fixed) CHECK(clFinish(rig.queue));
    CHECK(clEnqueueReadBuffer(rig.queue, result, CL_TRUE, 0, MiB, host, 0, nullptr, nullptr));
  });
  for (int i = 0; i < 30; i++) {
    sleep_ms(5);
    ENQUEUE(own_queue, tiny, nullptr);
  }
  reader.join();
  CHECK(clFinish(own_queue));
}

// The enqueuing thread shares its core with threads that never rest.
void descheduled(Rig& rig, bool fixed) {
  const Launch tiny = rig.tiny();
  stay_on_this_core();
  std::atomic<bool> done = false;
  std::vector<std::thread> rivals(fixed ? 0 : 3);
  for (std::thread& rival : rivals)
    rival = std::thread([&] {
      while (!done) continue;
    });
  rig.start_clock();
  for (int i = 0; i < 10'000; i++) ENQUEUE(rig.queue, tiny, nullptr);
  done = true;
  for (std::thread& rival : rivals) rival.join();
  CHECK(clFinish(rig.queue));
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) {
  using namespace example;
  // PoCL's `basic` device has no threads of its own.
  if (argc > 1 && std::string(argv[1]) == "inline-execution") set_variable("POCL_DEVICES", "basic");
  return run_case(argc, argv,
                  {{"control", control, false},
                   {"five-kernels", five_kernels},
                   {"printf", device_printf},
                   {"private-memory", private_memory},
                   {"queue-full", queue_full},
                   {"pageable", pageable_transfer},
                   {"blocking", blocking_write},
                   {"release", release_while_busy},
                   {"build-while-busy", build_while_busy},
                   {"contention", contention},
                   {"descheduled", descheduled},
                   {"inline-execution", control}});
}
