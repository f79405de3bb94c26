// Missing dependencies, each beside a twin that has its own.
#include <thread>

#include "programs.hpp"

namespace example {
namespace {

struct Stage {
  explicit Stage(Rig& rig)
      : q(rig.new_queue(out_of_order)),
        other(rig.new_queue()),
        x(rig.resident_buffer(size)),
        y(rig.resident_buffer(size)),
        host(pageable(size)) {}
  ~Stage() { settle(); }
  void settle() const {
    CHECK(clFinish(q));
    CHECK(clFinish(other));
  }

  cl_command_queue q, other;
  cl_mem x, y;
  void* host;
  cl_event event{};
};

void a_read_that_does_not_wait(Rig& rig) {
  Stage s(rig);
  cl_kernel clear = kernel_with(rig, "clear", s.x);
  cl_event written;
  clEnqueueWriteBuffer(s.q, s.x, CL_FALSE, 0, size, pageable(size), 0, nullptr, &written);
  START(s.q, clear, 1, &written, &s.event);
  // expect: error race "races with `clear`"
  clEnqueueReadBuffer(s.q, s.x, CL_TRUE, 0, size, s.host, NO_EVENTS);
  clEnqueueReadBuffer(s.q, s.x, CL_TRUE, 0, size, s.host, 1, &s.event, nullptr);
}

void markers_and_blocking_calls_hold_nothing_back(Rig& rig) {
  Stage s(rig);
  cl_kernel clear = kernel_with(rig, "clear", s.x);
  START(s.q, clear, NO_EVENTS);
  clEnqueueMarkerWithWaitList(s.q, NO_EVENTS);
  clEnqueueReadBuffer(s.q, s.y, CL_TRUE, 0, size, s.host, NO_EVENTS);
  // expect: error race
  START(s.q, clear, 0, nullptr, &s.event);
  s.settle();
  START(s.q, clear, NO_EVENTS);
  clEnqueueBarrierWithWaitList(s.q, 1, &s.event, nullptr);
  // expect: error race
  START(s.q, clear, NO_EVENTS);
}

void one_chunk_forgets_the_upload(Rig& rig) {
  Stage s(rig);
  const size_t half = length / 2;
  cl_kernel clear = kernel_with(rig, "clear", s.x);
  clEnqueueWriteBuffer(s.q, s.x, CL_FALSE, 0, size, s.host, 0, nullptr, &s.event);
  clEnqueueNDRangeKernel(s.q, clear, 1, nullptr, &half, nullptr, 1, &s.event, nullptr);
  // expect: error certain race "write to buffer"
  clEnqueueNDRangeKernel(s.q, clear, 1, &half, &half, nullptr, NO_EVENTS);
}

void parts_of_a_buffer(Rig& rig) {
  Stage s(rig);
  const size_t half = length / 2;
  cl_kernel clear_from = kernel_with(rig, "clear_from", s.x, 0);
  clEnqueueNDRangeKernel(s.q, clear_from, 1, nullptr, &half, nullptr, NO_EVENTS);
  set_arguments(clear_from, s.x, 512);
  // expect: warning possible race
  clEnqueueNDRangeKernel(s.q, clear_from, 1, nullptr, &half, nullptr, NO_EVENTS);
  s.settle();
  for (int first : {0, 1}) {
    const size_t one = 1;
    cl_kernel clear_at =
        kernel_with(rig, "clear_at", s.x, rig.buffer(sizeof first, CL_MEM_COPY_HOST_PTR, &first));
    // expect: warning possible race
    clEnqueueNDRangeKernel(s.q, clear_at, 1, nullptr, &one, nullptr, NO_EVENTS);
  }
  s.settle();
  cl_kernel twice = kernel_with(rig, "twice", s.x, 512);
  clEnqueueNDRangeKernel(s.q, twice, 1, nullptr, &half, nullptr, NO_EVENTS);
  // expect: error possible race
  clEnqueueNDRangeKernel(s.other, clear_from, 1, nullptr, &half, nullptr, NO_EVENTS);
  s.settle();
  cl_kernel clear = kernel_with(rig, "clear", s.x);
  clEnqueueNDRangeKernel(s.q, clear, 1, nullptr, &half, nullptr, NO_EVENTS);
  // expect: error likely race
  clEnqueueReadBuffer(s.other, s.x, CL_TRUE, 0, 64, s.host, NO_EVENTS);
}

void an_input_without_const(Rig& rig) {
  Stage s(rig);
  cl_kernel add = kernel_named(rig, "lax_add");
  for (int i = 0; i < 3; i++) {
    set_arguments(add, rig.resident_buffer(size), s.x);
    START(s.q, add, NO_EVENTS);
  }
  s.settle();
  START(s.q, kernel_with(rig, "clear", s.x), 0, nullptr, &s.event);
  START(s.q, add, 1, &s.event, nullptr);
  // expect: error race "races with `clear`"
  START(s.q, kernel_with(rig, "add", s.y, s.x), NO_EVENTS);
}

void images(Rig& rig) {
  Stage s(rig);
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  const cl_image_desc desc{CL_MEM_OBJECT_IMAGE2D, 32, 32};
  cl_mem image = clCreateImage(rig.context, 0, &format, &desc, nullptr, nullptr);
  const size_t left[] = {0, 0, 0}, right[] = {16, 0, 0}, middle[] = {8, 0, 0}, part[] = {16, 32, 1};
  clEnqueueWriteImage(s.q, image, CL_FALSE, left, part, 0, 0, s.host, NO_EVENTS);
  clEnqueueWriteImage(s.q, image, CL_FALSE, right, part, 0, 0, s.host, NO_EVENTS);
  s.settle();
  clEnqueueWriteImage(s.q, image, CL_FALSE, left, part, 0, 0, s.host, NO_EVENTS);
  // expect: error certain race
  clEnqueueCopyImageToBuffer(s.q, image, s.x, middle, part, 0, NO_EVENTS);
  s.settle();
  cl_sampler how = clCreateSampler(rig.context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, nullptr);
  START(s.q, kernel_with(rig, "look", s.x, image, how), 0, nullptr, &s.event);
  START(s.q, kernel_with(rig, "look", s.y, image, how), NO_EVENTS);
  // expect: error race "`paint` races with `look`"
  START(s.q, kernel_with(rig, "paint", image), 1, &s.event, nullptr);
}

void maps(Rig& rig) {
  Stage s(rig);
  cl_kernel add = kernel_with(rig, "add", s.y, s.x);
  void* at = clEnqueueMapBuffer(s.q, s.x, CL_TRUE, CL_MAP_WRITE, 0, size, NO_EVENTS, nullptr);
  clEnqueueUnmapMemObject(s.q, s.x, at, 0, nullptr, &s.event);
  START(s.q, add, 1, &s.event, nullptr);
  s.settle();
  at = clEnqueueMapBuffer(s.q, s.x, CL_TRUE, CL_MAP_WRITE, 0, size, NO_EVENTS, nullptr);
  clEnqueueUnmapMemObject(s.q, s.x, at, NO_EVENTS);
  // expect: error race "unmap"
  START(s.q, add, NO_EVENTS);
}

void host_pointers(Rig& rig) {
  Stage s(rig);
  START(s.q, kernel_with(rig, "clear", rig.buffer(size, CL_MEM_USE_HOST_PTR, s.host)), NO_EVENTS);
  // expect: error host-memory-race
  clEnqueueWriteBuffer(s.other, s.x, CL_FALSE, 0, size, s.host, NO_EVENTS);
  clEnqueueWriteBuffer(s.other, s.y, CL_FALSE, 0, size, pageable(size), NO_EVENTS);
  s.settle();
  clEnqueueWriteBuffer(s.q, s.x, CL_FALSE, 0, size, s.host, NO_EVENTS);
  clEnqueueWriteBuffer(s.q, s.y, CL_FALSE, 0, size, s.host, NO_EVENTS);
  s.settle();
  clEnqueueReadBuffer(s.q, s.x, CL_FALSE, 0, size, s.host, NO_EVENTS);
  // expect: error certain host-memory-race
  clEnqueueReadBuffer(s.q, s.y, CL_FALSE, 0, size, s.host, NO_EVENTS);
}

void shared_virtual_memory(Rig& rig) {
  Stage s(rig);
  auto* pool = static_cast<float*>(clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 2 * size, 0));
  cl_kernel clear = kernel_named(rig, "clear");
  for (float* part : {pool, pool + length}) {
    clSetKernelArgSVMPointer(clear, 0, part);
    START(s.q, clear, NO_EVENTS);
  }
  s.settle();
  START(s.q, clear, NO_EVENTS);
  clEnqueueSVMMemcpy(s.other, CL_TRUE, s.host, pool, size, NO_EVENTS);
  // expect: error race "SVM block"
  clEnqueueSVMMemcpy(s.other, CL_TRUE, s.host, pool + length, size, NO_EVENTS);
  s.settle();
  clEnqueueSVMMap(s.other, CL_TRUE, CL_MAP_WRITE, pool, size, NO_EVENTS);
  START(s.other, clear, NO_EVENTS);
  clSetKernelArgSVMPointer(clear, 0, pool);
  // expect: warning still-mapped "clEnqueueSVMUnmap"
  START(s.other, clear, NO_EVENTS);
  clEnqueueSVMUnmap(s.other, pool, NO_EVENTS);
  s.settle();
  clSVMFree(rig.context, pool);
  // expect: released-object "already released at races.cpp"
  clSetKernelArgSVMPointer(clear, 0, pool);
}

void threads(Rig& rig) {
  Stage s(rig);
  cl_kernel clear = kernel_with(rig, "clear", s.x);
  std::thread([&] { rig.run({clear, length, 0}); }).join();
  std::thread([&] { START(s.other, clear, NO_EVENTS); }).join();
  // expect: error race
  START(s.q, clear, NO_EVENTS);
}

}  // namespace

void races(Rig& rig, bool) {
  for (const auto program :
       {a_read_that_does_not_wait, markers_and_blocking_calls_hold_nothing_back,
        one_chunk_forgets_the_upload, parts_of_a_buffer, an_input_without_const, images, maps,
        host_pointers, shared_virtual_memory, threads})
    program(rig);
}

}  // namespace example
