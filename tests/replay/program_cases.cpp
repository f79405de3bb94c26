// Programs whose shape, names or secrets a reproducer must deal with.
#include <csignal>
#include <cstring>
#include <thread>

#include "cases.hpp"

namespace example {
namespace {

void loops(Rig& rig, bool /*fixed*/) {
  cl_mem data = rig.buffer(bytes, CL_MEM_COPY_HOST_PTR, numbers(1).data());
  const Launch launch{
      rig.kernel(rig.build("kernel void advance(global uint* data, int pass, float time) {\n"
                           "  data[get_global_id(0)] += pass * as_uint(time);\n"
                           "}"),
                 "advance"),
      64, 64};
  for (int frame = 0; frame < 30; frame++) {
    for (int pass = 0; pass < 20; pass++) {
      cl_event done;
      set_arguments(launch.kernel, data, 5 - 3 * pass, 0.1F * frame);
      ENQUEUE(rig.queue, launch, &done);
      CHECK(clReleaseEvent(done));
    }
    read_back(rig, data);
  }
}

// Two chains of kernels that share nothing.
void chains(Rig& rig, bool /*fixed*/) {
  cl_mem wanted = rig.buffer(bytes, CL_MEM_COPY_HOST_PTR, numbers(2).data());
  cl_mem other = rig.buffer(bytes, CL_MEM_COPY_HOST_PTR, numbers(3).data());
  const Launch unrelated{
      rig.kernel(rig.build("kernel void unrelated(global uint* x) { x[get_global_id(0)]++; }"),
                 "unrelated"),
      items, 64};
  const Launch last{
      rig.kernel(rig.build("kernel void last(global uint* x) { x[get_global_id(0)] ^= 5; }"),
                 "last"),
      items, 64};
  set_arguments(unrelated.kernel, other);
  set_arguments(last.kernel, wanted);
  for (const Launch& launch : {scrambler(rig, wanted), unrelated, last})
    ENQUEUE(rig.queue, launch, nullptr);
  read_back(rig, other);
  read_back(rig, wanted);
}

// The result depends on a header.
void environment(Rig& rig, bool /*fixed*/) {
  cl_mem data = rig.buffer(bytes, CL_MEM_COPY_HOST_PTR, numbers(4).data());
  const Launch launch{
      rig.kernel(
          rig.build(
              "#include \"key.h\"\nkernel void add(global uint* x) { x[get_global_id(0)] += KEY; }",
              getenv("OPTIONS") ? getenv("OPTIONS") : "-I."),
          "add"),
      items, 64};
  set_arguments(launch.kernel, data);
  rig.run(launch);
  read_back(rig, data);
}

// The same, for floats, for floats that the kernel takes as bytes, and for pixels. Its source
// starts with a byte order mark.
void scaled(Rig& rig, bool /*fixed*/) {
  const Launch launch{rig.kernel(rig.build("\xef\xbb\xbf"
                                           R"(#include "key.h"
      kernel void scale(global float* x, global uchar* raw, write_only image2d_t out) {
        int i = get_global_id(0);
        x[i] = ((global float*)raw)[i] = (i + 1) * KEY;
        write_imagef(out, (int2)(i % 64, i / 64), (float4)(KEY / 2));
      })",
                                           "-I."),
                                 "scale"),
                      2 * items, 64};
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  const cl_image_desc desc{CL_MEM_OBJECT_IMAGE2D, 64, 32};
  cl_mem x = rig.buffer(2 * bytes), raw = rig.buffer(2 * bytes);
  cl_mem out = clCreateImage(rig.context, 0, &format, &desc, nullptr, nullptr);
  set_arguments(launch.kernel, x, raw, out);
  rig.run(launch);
  read_back(rig, x, 2 * bytes);
  read_back(rig, raw, 2 * bytes);
  const size_t corner[3] = {}, whole[] = {64, 32, 1};
  CHECK(clEnqueueReadImage(rig.queue, out, CL_TRUE, corner, whole, 0, 0,
                           numbers(0, 2 * items).data(), 0, nullptr, nullptr));
}

// Reads a whole buffer and a whole allocation, of which only the front was ever written.
void half_written(Rig& rig, bool /*fixed*/) {
  cl_mem data = rig.buffer(2 * bytes);
  CHECK(clEnqueueWriteBuffer(rig.queue, data, CL_TRUE, 0, bytes, numbers(6).data(), 0, nullptr,
                             nullptr));
  rig.run(scrambler(rig, data));
  read_back(rig, data);
  read_back(rig, data, 2 * bytes);
  void* block = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 2 * bytes, 0);
  CHECK(
      clEnqueueSVMMemcpy(rig.queue, CL_TRUE, block, numbers(7).data(), bytes, 0, nullptr, nullptr));
  CHECK(clEnqueueSVMMap(rig.queue, CL_TRUE, CL_MAP_READ, block, 2 * bytes, 0, nullptr, nullptr));
}

void native(Rig& rig, bool /*fixed*/) {
  CHECK(clEnqueueNativeKernel(
      rig.queue, [](void*) {}, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr));
  CHECK(clFinish(rig.queue));
}

// Waits for a user event that nobody sets, until it is killed.
void hang(Rig& rig, bool /*fixed*/) {
  cl_mem data = rig.buffer(bytes);
  rig.run(scrambler(rig, data));
  cl_event never = clCreateUserEvent(rig.context, nullptr);
  CHECK(clEnqueueBarrierWithWaitList(rig.queue, 1, &never, nullptr));
  std::thread([] {
    sleep_ms(1500);
    raise(SIGKILL);
  }).detach();
  read_back(rig, data);
}

// Everything that is the program's own has "marker" in it. A small read waits for a long kernel.
void secrets(Rig& rig, bool /*fixed*/) {
  cl_program program = rig.build(R"(// marker_comment
      typedef struct { char marker_field[24]; } marker_type;
      kernel void marker_kernel(global uint* marker_buffer, marker_type marker_value, ulong marker_scalar,
                                uint marker_rounds, local float4* marker_local) {
        uint x = marker_buffer[0] + marker_value.marker_field[0] + marker_scalar + MARKER_OPTION;
        for (uint i = 0; i < marker_rounds; i++) x = (x ^ x >> 7) * 3 + 1;
        marker_buffer[0] = x;
      })",
                                 "-DMARKER_OPTION=1 -I/marker_folder");
  char contents[bytes], value[24] = "marker_in_a_struct";
  for (size_t at = 0; at < bytes; at++) contents[at] = "marker_in_data.."[at % 16];
  cl_mem data = rig.buffer(bytes, CL_MEM_COPY_HOST_PTR, contents), table = rig.buffer(bytes);
  CHECK(
      clEnqueueFillBuffer(rig.queue, table, "marker_a_pattern", 16, 0, bytes, 0, nullptr, nullptr));
  const Launch launch{rig.kernel(program, "marker_kernel"), 1, 1};
  set_arguments(launch.kernel, data, value, cl_ulong{987654321987654321}, 1U);
  CHECK(clSetKernelArg(launch.kernel, 4, 64, nullptr));
  rig.run(launch);
  set_arguments(launch.kernel, data, value, cl_ulong{987654321987654321}, 60'000'000U);
  ENQUEUE(rig.queue, launch, nullptr);
  read_back(rig, table);
}

// Failing calls may carry any bytes at all.
void hostile(Rig& rig, bool /*fixed*/) {
  const char* attack =
      "\"); system(\"touch broke-out\"); /* */ ?\?/\n#error \\\n```\n# \xff\x01\x64 ../../x ${x} "
      "%n";
  cl_program program = rig.build(scramble_source);
  clCreateKernel(program, attack, nullptr);
  cl_mem data = rig.buffer(bytes, CL_MEM_COPY_HOST_PTR, numbers(5).data());
  const Launch launch{
      rig.kernel(
          rig.build("kernel void _Bool_(global uint* status) { status[0]++; }", "-DTEXT=*/\\?\?/"),
          "_Bool_"),
      1, 1};
  set_arguments(launch.kernel, data);
  rig.run(launch);
#line 1 "*/ #error \\ ?\?/"
  clCreateKernel(program, attack, nullptr);
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) {
  using namespace example;
  std::vector<Case> cases = data_cases();
  for (const Case& more : object_cases()) cases.push_back(more);
  for (const Case& more : awkward_cases()) cases.push_back(more);
  cases.insert(cases.end(), {{"loops", loops},
                             {"chains", chains},
                             {"environment", environment},
                             {"scaled", scaled},
                             {"half-written", half_written},
                             {"native", native},
                             {"hang", hang},
                             {"secrets", secrets},
                             {"hostile", hostile}});
  return run_case(argc, argv, cases);
}
