// Makes about CALLS calls, with every command on an out-of-order queue:  race_patterns PATTERN
// CALLS Except in `finished` and `transfers` the host never waits, so the race finder can forget
// nothing for that reason.
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <cstdio>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

using Events = std::vector<cl_event>;

// One thread's queues, kernel and buffers.
class Worker {
 public:
  Worker(cl_context context, cl_device_id device, cl_program program, cl_mem constants)
      : context_(context),
        kernel_(clCreateKernel(program, "step", nullptr)),
        constants_(constants) {
    for (cl_command_queue& queue : queues)
      queue =
          clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
    for (cl_mem& buffer : buffers_) buffer = clCreateBuffer(context, 0, 4, nullptr, nullptr);
    aim(0, none);
  }

  // The next launches write buffer `out`, and read `in`.
  void aim(size_t out, size_t in) {
    clSetKernelArg(kernel_, 0, sizeof(cl_mem), &buffers_[out]);
    clSetKernelArg(kernel_, 1, sizeof(cl_mem), in == none ? &constants_ : &buffers_[in]);
    calls += 2;
  }

  // Its event, if wanted, replaces `*event`.
  void launch(Events waits, cl_event* event, size_t queue = 0) {
    const size_t one = 1;
    std::erase(waits, nullptr);
    cl_event former = event ? *event : nullptr;
    clEnqueueNDRangeKernel(queues[queue], kernel_, 1, nullptr, &one, nullptr, waits.size(),
                           waits.empty() ? nullptr : waits.data(), event);
    if (former) clReleaseEvent(former);
    calls += former ? 2 : 1;
  }

  void fan_out(const Events& waits, bool with_events) {
    for (size_t i = 1; i <= 100; i++) {
      aim(i, 0);
      launch(waits, with_events ? &latest[i] : nullptr);
    }
  }

  // Each word goes from a new offset to a new address.
  void read_next() {
    if (!large_) large_ = clCreateBuffer(context_, 0, 4 * most_words, nullptr, nullptr);
    words_.resize(most_words);
    const size_t at = calls++ % most_words;
    clEnqueueReadBuffer(queues[0], large_, CL_FALSE, 4 * at, 4, &words_[at], 0, nullptr, nullptr);
  }

  static constexpr size_t none = SIZE_MAX, buffer_count = 500;
  cl_command_queue queues[4]{};
  Events latest = Events(buffer_count);  // of the last launch that used each buffer
  std::minstd_rand random;
  long calls = 0;

 private:
  static constexpr size_t most_words = 1 << 24;
  cl_context context_;
  cl_kernel kernel_;
  cl_mem constants_, buffers_[buffer_count]{}, large_{};
  std::vector<cl_int> words_;
};

void chain(Worker& w) {
  w.aim(0, Worker::none);
  w.launch({w.latest[0]}, w.latest.data());
}

// Each launch joins two of 64 chains, on any of four queues.
void web(Worker& w) {
  const size_t a = w.random() % 64, b = (a + 1 + w.random() % 63) % 64, queue = w.random() % 4;
  w.aim(a, b);
  w.launch({w.latest[a], w.latest[b]}, &w.latest[a], queue);
  clFlush(w.queues[queue]);
  if (w.latest[b]) clReleaseEvent(w.latest[b]);
  clRetainEvent(w.latest[b] = w.latest[a]);
  w.calls += 3;
}

const std::map<std::string, void (*)(Worker&)> patterns = {
    {"finished",
     [](Worker& w) {
       w.fan_out({}, false);
       clFinish(w.queues[0]);
     }},
    {"barriers",
     [](Worker& w) {
       w.fan_out({}, false);
       clEnqueueBarrier(w.queues[0]);
     }},
    {"chain", chain},
    {"bare-chain", [](Worker& w) { w.launch({w.latest[0]}, w.latest.data()); }},
    {"streams",
     [](Worker& w) {
       for (size_t i = 0; i < Worker::buffer_count; i++) {
         w.aim(i, Worker::none);
         w.launch({w.latest[i]}, &w.latest[i]);
       }
     }},
    {"fork-join",
     [](Worker& w) {
       w.fan_out({w.latest[0]}, true);
       w.aim(0, 1);
       w.launch({&w.latest[1], &w.latest[101]}, w.latest.data());
     }},
    {"transfers",
     [](Worker& w) {
       for (int i = 0; i < 100; i++) w.read_next();
       clFinish(w.queues[0]);
     }},
    {"web", web},
    {"threads", web},
    {"racing",
     [](Worker& w) {
       w.aim(w.random() % 8, w.random() % 8);
       w.launch({}, nullptr, w.random() % 4);
     }},
    {"bare-racing", [](Worker& w) { w.launch({}, nullptr); }},
};

}  // namespace

int main(int argc, char** argv) {
  const auto pattern = patterns.find(argc == 3 ? argv[1] : "");
  if (pattern == patterns.end()) {
    for (const auto& entry : patterns) std::puts(entry.first.c_str());
    return 2;
  }
  cl_device_id device{};
  clGetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  const char* source = "kernel void step(global int* out, global const int* in) { *out += *in; }";
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr);
  cl_mem constants = clCreateBuffer(context, 0, 4, nullptr, nullptr);

  std::vector<std::jthread> threads(pattern->first == "threads" ? 4 : 1);
  const long each = std::stol(argv[2]) / std::ssize(threads);
  for (std::jthread& thread : threads)
    thread = std::jthread([=] {
      Worker worker(context, device, program, constants);
      while (worker.calls < each) pattern->second(worker);
      for (cl_command_queue queue : worker.queues) clFinish(queue);
    });
}
