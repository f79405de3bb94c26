// Legal programs that a plain copy of their calls would repeat wrongly, and kernels for Oclgrind.
#include <algorithm>

#include "cases.hpp"

namespace example {
namespace {

cl_event gate_in(Rig& rig) { return clCreateUserEvent(rig.context, nullptr); }

// Asks for a held-back launch's status, with more room than the answer needs.
void big_query(Rig& rig, bool /*fixed*/) {
  cl_mem data = filled(rig, 20);
  const Launch launch = scrambler(rig, data);
  cl_event gate = gate_in(rig), done;
  CHECK(clEnqueueNDRangeKernel(rig.queue, launch.kernel, 1, nullptr, &items, nullptr, 1, &gate,
                               &done));
  CHECK(clFlush(rig.queue));
  cl_int status[4];
  CHECK(clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, status, nullptr));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  read_back(rig, data);
}

// The map's callback fills the mapping, and then lets the unmap go.
void late_fill(Rig& rig, bool /*fixed*/) {
  static cl_uint* mapped;
  static cl_event is_filled;
  cl_mem data = filled(rig, 21);
  cl_event start = gate_in(rig), map;
  is_filled = gate_in(rig);
  mapped = static_cast<cl_uint*>(clEnqueueMapBuffer(rig.queue, data, CL_FALSE, CL_MAP_WRITE, 0,
                                                    bytes, 1, &start, &map, nullptr));
  const auto fill = [](cl_event, cl_int, void*) {
    std::fill_n(mapped, items, 42);
    CHECK(clSetUserEventStatus(is_filled, CL_COMPLETE));
  };
  CHECK(clSetEventCallback(map, CL_COMPLETE, fill, nullptr));
  CHECK(clEnqueueUnmapMemObject(rig.queue, data, mapped, 1, &is_filled, nullptr));
  CHECK(clFlush(rig.queue));
  CHECK(clSetUserEventStatus(start, CL_COMPLETE));
  read_back(rig, data);
}

// A write's source is filled while the write waits, by way of another queue, for a user event.
void late_write(Rig& rig, bool /*fixed*/) {
  cl_mem data = rig.buffer(bytes);
  std::vector<cl_uint> source(items);
  cl_event gate = gate_in(rig), passed;
  cl_command_queue other = rig.new_queue();
  CHECK(clEnqueueMarkerWithWaitList(other, 1, &gate, &passed));
  CHECK(clFlush(other));
  CHECK(clEnqueueBarrierWithWaitList(rig.queue, 1, &passed, nullptr));
  CHECK(clEnqueueWriteBuffer(rig.queue, data, CL_FALSE, 0, bytes, source.data(), 0, nullptr,
                             nullptr));
  std::ranges::copy(numbers(22), source.begin());
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  read_back(rig, data);
}

// A pending read fills the middle of a write's source, and the host the rest.
void part_relay(Rig& rig, bool /*fixed*/) {
  cl_mem first = filled(rig, 23), second = rig.buffer(bytes);
  std::vector<cl_uint> between = numbers(24);
  cl_event gate = gate_in(rig);
  CHECK(clEnqueueReadBuffer(rig.queue, first, CL_FALSE, 0, 1024, &between[100], 1, &gate, nullptr));
  CHECK(clEnqueueWriteBuffer(rig.queue, second, CL_FALSE, 0, bytes, between.data(), 0, nullptr,
                             nullptr));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  read_back(rig, second);
}

// SVM pointers travel in a struct, as a number, in a buffer and in SVM, and one is read back.
void pointers(Rig& rig, bool /*fixed*/) {
  const auto block = [&](const void* contents, size_t size) {
    void* made = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 64 * MiB, 0);
    CHECK(clEnqueueSVMMemcpy(rig.queue, CL_TRUE, made, contents, size, 0, nullptr, nullptr));
    return made;
  };
  void* blocks[5];
  for (cl_uint i = 0; i < 4; i++) blocks[i] = block(numbers(25 + i).data(), bytes);
  blocks[4] = block(&blocks[3], sizeof(void*));
  const Launch launch{rig.kernel(rig.build(R"(
      typedef struct { long scale; global uint* data; } View;
      kernel void follow(global uint* out, View view, ulong address, global ulong* table, global ulong* shared) {
        size_t i = get_global_id(0);
        out[i] = view.scale * view.data[i] + ((global uint*)address)[i] +
                 ((global uint*)table[0])[i] + ((global uint*)shared[0])[i];
        if (i == 0) table[1] = shared[0] + 8;
      })",
                                           "-cl-std=CL2.0"),
                                 "follow"),
                      items, 64};
  const struct {
    cl_long scale;
    void* data;
  } view{3, blocks[0]};
  void* listed[2] = {blocks[2]};
  cl_mem out = filled(rig, 29), table = rig.buffer(sizeof listed, CL_MEM_COPY_HOST_PTR, listed);
  set_arguments(launch.kernel, out, view, blocks[1], table);
  CHECK(clSetKernelArgSVMPointer(launch.kernel, 4, blocks[4]));
  CHECK(clSetKernelExecInfo(launch.kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof blocks, blocks));
  rig.run(launch);
  read_back(rig, out);
  read_back(rig, table, sizeof listed);
}

// Sets its arguments once, and then works for 1.5 s: on new data, and on a running sum.
void service(Rig& rig, bool /*fixed*/) {
  cl_mem fresh = filled(rig, 31), sum = filled(rig, 32);
  const Launch on_fresh = scrambler(rig, fresh), on_sum = scrambler(rig, sum);
  for (cl_uint round = 0; round < 30; round++, sleep_ms(50)) {
    CHECK(clEnqueueWriteBuffer(rig.queue, fresh, CL_TRUE, 0, bytes, numbers(round).data(), 0,
                               nullptr, nullptr));
    rig.run(on_fresh);
    rig.run(on_sum);
    read_back(rig, fresh);
    read_back(rig, sum);
  }
}

void awkward(Rig& rig, bool fixed) {
  for (const auto part : {big_query, late_fill, late_write, part_relay, pointers}) part(rig, fixed);
}

Launch small_launch(Rig& rig, const std::string& body) {
  const Launch launch{
      rig.kernel(rig.build("kernel void faulty(global uint* x) {\n" + body + "\n}"), "faulty"), 64,
      16};
  set_arguments(launch.kernel,
                rig.buffer(64 * sizeof(cl_uint), CL_MEM_COPY_HOST_PTR, numbers(30).data()));
  return launch;
}

// Ends without waiting for a kernel that writes out of bounds.
void unawaited(Rig& rig, bool fixed) {
  const Launch launch =
      small_launch(rig, fixed ? "x[get_global_id(0)] = 1;" : "x[get_global_id(0) + 1] = 1;");
  ENQUEUE(rig.queue, launch, nullptr);
}

void item_race(Rig& rig, bool fixed) {
  rig.run(small_launch(rig, fixed ? "atomic_add(x, 2);" : "x[0] += get_global_id(0);"));
}

// Control characters in all that a program can name or print.
void escapes(Rig& rig, bool /*fixed*/) {
  rig.run(small_launch(rig, R"(if (!get_global_id(0)) printf("%c[2J\n", 27);)"));
  const char* source = "#error \x1b[2J \xc2\x9b \x7f";
  cl_program program = clCreateProgramWithSource(rig.context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 0, nullptr, "-DA=\x1b[2J", nullptr, nullptr);
#line 1 "\x1b[2J\xc2\x9b\x7f.cpp"
  clCreateKernel(rig.build(scramble_source), "\x1b[2J\xc2\x9b\x7f", nullptr);
}

// A kernel that runs and one that does not build, with "marker" in all their code but their names.
void own_code(Rig& rig, bool /*fixed*/) {
  rig.run(small_launch(rig, "uint marker_local = 3; x[get_global_id(0)] = marker_local;"));
  const char* source = "kernel void broken(global int* x) {\n  x[0] = marker_undeclared + 1;\n}";
  cl_program program = clCreateProgramWithSource(rig.context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 0, nullptr, "-DKEY=marker_option", nullptr, nullptr);
}

}  // namespace

std::vector<Case> awkward_cases() {
  return {{"awkward", awkward},     {"service", service},     {"pointers", pointers},
          {"big-query", big_query}, {"unawaited", unawaited}, {"item-race", item_race},
          {"escapes", escapes},     {"own-code", own_code}};
}

}  // namespace example
