// Mistakes that show only when the calls are held against the kernels' source, each beside the
// correct programs that look like it.
#include "programs.hpp"

namespace example {
namespace {

const char* const input_source = R"(
#define I get_global_id(0)
typedef struct { float3 at; float mass; } body;
kernel void copy(global float* out, global float* in) { out[I] = in[I]; }
kernel void guarded(global float* out, global float* in, int on) { if (on) out[I] = in[I]; }
kernel void sum(global float* out, float beta) { out[I] = 1 + beta * out[I]; }
kernel void own_scratch(global float* out, global float* t) { t[I] = 1; out[I] = t[I]; }
kernel void times(global int* out, int factor) { out[I] = I * factor; }
kernel void below(global int* out, int limit) { out[I] = I < limit; }
kernel void cast(global float* out, int raw) { out[I] = 2 * as_float(raw); }
kernel void mix_in(global int* out, int x) { out[I] = (I ^ x) + x; }
kernel void store(global int* out, int value) { out[I] = value; }
kernel void weigh(global float* out, global const body* bodies) { out[I] = bodies[I / 2].mass; }
typedef struct { float x, y, z, w; } four;
kernel void first(global float* out, global const four* in) { out[I] = in[I / 8].x; }
kernel void blit(read_only image2d_t from, write_only image2d_t to) {
  write_imagef(to, (int2)(I % 32, I / 32), read_imagef(from, (int2)(I % 32, I / 32)));
})";

struct Inputs {
  explicit Inputs(Rig& given) : rig(given), q(given.queue), program(given.build(input_source)) {}

  template <class... Arguments>
  cl_kernel with(const char* name, const Arguments&... arguments) {
    cl_kernel kernel = rig.kernel(program, name);
    set_arguments(kernel, arguments...);
    return kernel;
  }
  cl_mem image(cl_mem_object_type type, cl_channel_type channels = CL_FLOAT) {
    const cl_image_format format{CL_RGBA, channels};
    const cl_image_desc shape{type, 32, 32, 2};
    return clCreateImage(rig.context, CL_MEM_COPY_HOST_PTR, &format, &shape, host, nullptr);
  }
  void* map(cl_mem buffer, cl_map_flags flags, size_t from, size_t bytes) {
    return clEnqueueMapBuffer(q, buffer, CL_TRUE, flags, from, bytes, NO_EVENTS, nullptr);
  }

  Rig& rig;
  cl_command_queue q;
  cl_program program;
  cl_mem out = rig.resident_buffer(size);
  void* host = pageable(8 * size);
};

#define BLANK(bytes) clCreateBuffer(s.rig.context, 0, (bytes), nullptr, nullptr)
#define RUN(...) CHECK(START(s.q, s.with(__VA_ARGS__), NO_EVENTS))

cl_mem part_of(cl_mem whole, size_t index) {
  const cl_buffer_region region{index * size, size};
  return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
}

void unwritten_inputs(Inputs& s) {
  // expect: error certain never-written "has written yet"
  cl_mem late = BLANK(size);
  RUN("copy", s.out, late);
  CHECK(clEnqueueWriteBuffer(s.q, late, CL_TRUE, 0, size, s.host, NO_EVENTS));
  // expect: error never-written "a copy of it"
  cl_mem original = BLANK(size);
  cl_mem copy = BLANK(size);
  CHECK(clEnqueueCopyBuffer(s.q, original, copy, 0, 0, size, NO_EVENTS));
  RUN("copy", s.out, copy);
  // expect: error likely never-written "starting values"
  RUN("sum", BLANK(size), 1.0F);
  // expect: warning never-written "factor of 0"
  RUN("sum", BLANK(size), 0.0F);
  // expect: warning possible never-written "under a condition"
  RUN("guarded", s.out, BLANK(size), 1);

  cl_mem pool = BLANK(3 * size);
  CHECK(clEnqueueWriteBuffer(s.q, pool, CL_TRUE, 0, size, s.host, NO_EVENTS));
  RUN("copy", part_of(pool, 2), part_of(pool, 0));
  RUN("copy", s.out, part_of(pool, 2));
  const cl_buffer_region middle{size, size};
  // expect: error never-written "sub-buffer"
  RUN("copy", s.out, clCreateSubBuffer(pool, 0, CL_BUFFER_CREATE_TYPE_REGION, &middle, nullptr));
}

void written_inputs(Inputs& s) {
  RUN("guarded", s.out, BLANK(4), 0);
  RUN("own_scratch", s.out, BLANK(size));
  RUN("copy", s.out, s.rig.buffer(size, CL_MEM_USE_HOST_PTR, pageable(size)));
  cl_mem mapped = BLANK(size), copied = BLANK(size), gated = BLANK(size);
  CHECK(clEnqueueUnmapMemObject(s.q, mapped, s.map(mapped, CL_MAP_WRITE, 0, size), NO_EVENTS));
  CHECK(clEnqueueCopyBuffer(s.q, mapped, copied, 0, 0, size, NO_EVENTS));
  RUN("copy", s.out, copied);

  // The upload is enqueued last, and runs first.
  cl_command_queue other = s.rig.new_queue();
  cl_event gate = clCreateUserEvent(s.rig.context, nullptr);
  CHECK(START(s.q, s.with("copy", s.out, gated), 1, &gate, nullptr));
  CHECK(clEnqueueWriteBuffer(other, gated, CL_TRUE, 0, size, s.host, NO_EVENTS));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(s.q));
}

void numbers(Inputs& s) {
  // expect: error argument-mismatch float-bits "the float 2.5"
  RUN("times", s.out, 2.5F);
  // expect: error argument-mismatch float-bits "the float 1024"
  RUN("below", s.out, 1024.0F);
  // expect: error argument-mismatch integer-bits "the integer -2"
  RUN("sum", s.out, -2);
  RUN("below", s.out, 1 << 30);
  RUN("times", s.out, 1000000007);
  RUN("cast", s.out, 1.5F);
  RUN("mix_in", s.out, 0x3F800000);
  RUN("store", s.out, 1.5F);
  RUN("sum", s.out, 1e-40F);
  cl_kernel times = s.with("times", s.out, 0);
  for (const int random : {0x12345678, 0x40200000}) {
    set_arguments(times, s.out, random);
    CHECK(START(s.q, times, NO_EVENTS));
  }
}

void structs_and_images(Inputs& s) {
  // expect: warning argument-mismatch struct-size "`mass` at 16"
  RUN("weigh", s.out, s.rig.resident_buffer(1001 * 20));
  RUN("weigh", s.out, s.rig.resident_buffer(1001 * 32));
  RUN("first", s.out, s.rig.resident_buffer(1001 * 8));
  const size_t few = 25;
  cl_kernel weigh = s.with("weigh", s.out, s.rig.resident_buffer(few * 20));
  // expect: error argument-mismatch struct-size "20 for each work-item"
  CHECK(clEnqueueNDRangeKernel(s.q, weigh, 1, nullptr, &few, nullptr, NO_EVENTS));

  cl_mem flat = s.image(CL_MEM_OBJECT_IMAGE2D);
  RUN("blit", flat, s.image(CL_MEM_OBJECT_IMAGE2D));
  // expect: error argument-mismatch same-image
  RUN("blit", flat, flat);
  RUN("blit", s.image(CL_MEM_OBJECT_IMAGE2D, CL_UNORM_INT8), flat);
  // expect: error argument-mismatch image-format "calls read_imagef on an image"
  RUN("blit", s.image(CL_MEM_OBJECT_IMAGE2D, CL_UNSIGNED_INT8), flat);
  cl_mem deep = s.image(CL_MEM_OBJECT_IMAGE3D);
  cl_kernel blit = s.with("blit", flat);
  // expect: error argument-mismatch image-type "gets an image3d_t" or error call-failed
  if (!clSetKernelArg(blit, 1, sizeof deep, &deep)) CHECK(START(s.q, blit, NO_EVENTS));
}

void read_only_buffers(Inputs& s) {
  cl_mem input = s.rig.buffer(size, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, s.host);
  RUN("copy", s.out, input);
  // expect: error certain read-only-write "argument 0 (`out`)"
  RUN("copy", part_of(input, 0), s.out);
  // expect: error likely read-only-write
  RUN("guarded", input, s.out, 1);
  // expect: warning read-only-write "stand in"
  RUN("guarded", input, input, 0);
}

void mappings(Inputs& s) {
  cl_mem staging = s.rig.buffer(2 * size, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR, s.host);
  auto* low = static_cast<char*>(s.map(staging, CL_MAP_WRITE, 0, size));
  CHECK(clEnqueueReadBuffer(s.q, s.out, CL_TRUE, 0, size - 4, low + 4, NO_EVENTS));
  // expect: error host-overrun "sends"
  CHECK(clEnqueueWriteBuffer(s.q, s.out, CL_TRUE, 0, size, low + 4, NO_EVENTS));
  void* high = s.map(staging, CL_MAP_WRITE, size, size);
  if (high == low + size)
    CHECK(clEnqueueReadBuffer(s.q, s.out, CL_TRUE, 0, size, low + 4, NO_EVENTS));
  // expect: warning race overlapping-maps
  clEnqueueMapBuffer(s.q, staging, CL_TRUE, CL_MAP_WRITE, size / 2, size, NO_EVENTS, nullptr);

  for (const bool waits : {true, false}) {
    // expect: warning never-waited unmapped-first
    void* at = clEnqueueMapBuffer(s.q, s.out, CL_FALSE, CL_MAP_WRITE, 0, size, NO_EVENTS, nullptr);
    if (waits) CHECK(clFinish(s.q));
    CHECK(clEnqueueUnmapMemObject(s.q, s.out, at, NO_EVENTS));
  }
  CHECK(clFinish(s.q));
}

void downloads(Inputs& s) {
  cl_event event;
  CHECK(clEnqueueReadBuffer(s.rig.new_queue(), s.out, CL_FALSE, 0, 4, pageable(4), 0, nullptr,
                            &event));
  for (cl_int status = CL_QUEUED; status > CL_COMPLETE; sleep_ms(1))
    CHECK(
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
  CHECK(clEnqueueReadBuffer(s.q, s.out, CL_FALSE, 0, 4, pageable(4), NO_EVENTS));
  CHECK(clEnqueueReadBuffer(s.q, s.out, CL_TRUE, 0, 4, pageable(4), NO_EVENTS));
  // expect: error never-waited no-wait
  CHECK(clEnqueueReadBuffer(s.q, s.out, CL_FALSE, 0, 4, pageable(4), NO_EVENTS));
  for (const bool waits : {true, false}) {
    cl_command_queue own = s.rig.new_queue();
    // expect: note never-waited "earlier ones"
    CHECK(clEnqueueReadBuffer(own, s.out, CL_FALSE, 0, 4, pageable(4), NO_EVENTS));
    CHECK(waits ? clFinish(own) : clFlush(own));
  }
  sleep_ms(50);
}

}  // namespace

void inputs(Rig& rig, bool) {
  Inputs s(rig);
  for (const auto part : {unwritten_inputs, written_inputs, numbers, structs_and_images,
                          read_only_buffers, mappings, downloads})
    part(s);
}

}  // namespace example
