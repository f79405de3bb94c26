// Missing dependencies, and waits that never end. No driver reports any of these.
#include <thread>

#include "mistakes.hpp"

namespace example {
namespace {

void race(Rig& rig, bool fixed) {
  cl_command_queue queue = rig.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_kernel fill = small_kernel(rig, "fill"), scale = small_kernel(rig, "scale");
  cl_mem x = rig.buffer(bytes), y = rig.buffer(bytes);
  set_arguments(fill, x, 1.0F);
  set_arguments(scale, y, x, 2.0F);
  cl_event filled;
  CHECK(LAUNCH(queue, fill, 0, nullptr, &filled));
  CHECK(LAUNCH(queue, scale, fixed, fixed ? &filled : nullptr, nullptr));  // wrong
  CHECK(clFinish(queue));
}

// The two halves of a buffer, filled from two queues, overlap by a quarter.
void sub_buffer_race(Rig& rig, bool fixed) {
  cl_mem whole = rig.buffer(4 * bytes);
  const cl_buffer_region regions[] = {{0, (fixed ? 2 : 3) * bytes}, {2 * bytes, 2 * bytes}};
  cl_mem low = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &regions[0], nullptr);
  cl_mem high = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &regions[1], nullptr);
  cl_command_queue q1 = rig.queue, q2 = rig.new_queue();
  const int one = 1, two = 2;
  CHECK(clEnqueueFillBuffer(q1, low, &one, 4, 0, regions[0].size, 0, nullptr, nullptr));
  CHECK(clEnqueueFillBuffer(q2, high, &two, 4, 0, regions[1].size, 0, nullptr, nullptr));  // wrong
  CHECK(clFinish(q1));
  CHECK(clFinish(q2));
}

void still_mapped(Rig& rig, bool fixed) {
  cl_kernel scale = small_kernel(rig, "scale");
  cl_mem in = rig.buffer(bytes, CL_MEM_ALLOC_HOST_PTR);
  set_arguments(scale, rig.buffer(bytes), in, 2.0F);
  void* host = clEnqueueMapBuffer(rig.queue, in, CL_TRUE, CL_MAP_WRITE, 0, bytes, 0, nullptr,
                                  nullptr, nullptr);
  *static_cast<float*>(host) = 1;
  if (fixed) CHECK(clEnqueueUnmapMemObject(rig.queue, in, host, 0, nullptr, nullptr));
  CHECK(LAUNCH(rig.queue, scale, 0, nullptr, nullptr));  // wrong
  CHECK(clFinish(rig.queue));
}

// One staging area carries a download on one queue, and an upload on another.
void host_memory_race(Rig& rig, bool fixed) {
  cl_mem a = rig.resident_buffer(bytes), b = rig.buffer(bytes);
  cl_command_queue down = rig.queue, up = rig.new_queue();
  void* staging = pageable(bytes);
  CHECK(clEnqueueReadBuffer(down, a, fixed, 0, bytes, staging, 0, nullptr, nullptr));
  CHECK(clEnqueueWriteBuffer(up, b, CL_FALSE, 0, bytes, staging, 0, nullptr, nullptr));  // wrong
  CHECK(clFinish(down));
  CHECK(clFinish(up));
}

// The join only makes the unlucky interleaving happen every time.
void shared_kernel(Rig& rig, bool fixed) {
  cl_kernel mine = small_kernel(rig, "fill"), theirs = fixed ? small_kernel(rig, "fill") : mine;
  set_arguments(mine, rig.buffer(bytes), 1.0F);
  std::thread([&] {
    set_arguments(theirs, rig.buffer(bytes), 2.0F);
    CHECK(LAUNCH(rig.queue, theirs, 0, nullptr, nullptr));
  }).join();
  CHECK(LAUNCH(rig.queue, mine, 0, nullptr, nullptr));  // wrong
  CHECK(clFinish(rig.queue));
}

void unflushed(Rig& rig, bool fixed) {
  cl_kernel fill = ready_kernel(rig);
  cl_command_queue producer = rig.queue, consumer = rig.new_queue();
  cl_event produced;
  CHECK(LAUNCH(producer, fill, 0, nullptr, &produced));
  if (fixed) CHECK(clFlush(producer));
  CHECK(LAUNCH(consumer, fill, 1, &produced, nullptr));  // wrong
  CHECK(clFinish(consumer));
}

// Runs until it is killed.
void hang(Rig& rig, bool fixed) {
  cl_kernel fill = ready_kernel(rig);
  cl_event input_ready = clCreateUserEvent(rig.context, nullptr);
  CHECK(LAUNCH(rig.queue, fill, 1, &input_ready, nullptr));
  CHECK(LAUNCH(rig.queue, fill, 0, nullptr, nullptr));
  if (fixed) CHECK(clSetUserEventStatus(input_ready, CL_COMPLETE));
  CHECK(clFinish(rig.queue));  // wrong
}

// No mistake: with a short --hang-after, it shows how a long kernel is reported.
void long_kernel(Rig& rig, bool /*fixed*/) { rig.run(rig.spin(2000)); }

}  // namespace

std::vector<Case> ordering_cases() {
  return {{"race", race},
          {"sub-buffer-race", sub_buffer_race},
          {"still-mapped", still_mapped},
          {"host-memory-race", host_memory_race},
          {"shared-kernel", shared_kernel},
          {"unflushed", unflushed},
          {"hang", hang},
          {"long-kernel", long_kernel, false}};
}

}  // namespace example
