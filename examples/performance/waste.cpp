// Patterns of calls that do needless work.
#include "performance/performance.hpp"

namespace example {
namespace {

void sync_per_launch(Rig& rig, bool fixed) {
  const Launch tiny = rig.tiny();
  rig.start_clock();
  for (int i = 0; i < 5000; i++) {
    ENQUEUE(rig.queue, tiny, nullptr);
    if (!fixed) CHECK(clFinish(rig.queue));
  }
  CHECK(clFinish(rig.queue));
}

void buffer_churn(Rig& rig, bool fixed) {
  constexpr size_t bytes = 48 * MiB;
  const int rounds = rig.gpu ? 200 : 8;  // a GPU allocates far faster than the system maps pages
  const Launch launch = rig.spin(0);
  cl_mem scratch = nullptr;
  rig.start_clock();
  for (int round = 0; round < rounds; round++) {
    cl_int status = CL_SUCCESS;
    if (!fixed || !scratch) scratch = clCreateBuffer(rig.context, 0, bytes, nullptr, &status);
    CHECK(status);
    Rig::touch(launch, scratch, bytes);
    ENQUEUE(rig.queue, launch, nullptr);
    CHECK(clFinish(rig.queue));
    if (!fixed || round == rounds - 1) CHECK(clReleaseMemObject(scratch));
  }
}

void repeated_build(Rig& rig, bool fixed) {
  const char* source = "kernel void advance(global float* x) { x[0] = sin(x[1]); }";
  const cl_mem data = rig.resident_buffer(KiB);
  cl_program program = rig.build(source);
  for (int round = 0; round < 7; round++) {
    if (round == 1) rig.start_clock();
    if (round && !fixed) {
      cl_int status;
      CHECK(clReleaseProgram(program));
      program = clCreateProgramWithSource(rig.context, 1, &source, nullptr, &status);
      CHECK(status);
      CHECK(clBuildProgram(program, 1, &rig.device, "", nullptr, nullptr));
    }
    const Launch launch{rig.kernel(program, "advance"), 1, 1};
    set_arguments(launch.kernel, data);
    rig.run(launch);
    CHECK(clReleaseKernel(launch.kernel));
  }
}

void small_transfers(Rig& rig, bool fixed) {
  constexpr size_t rows = 4096, bytes = rows * 256;
  const cl_mem data = rig.resident_buffer(bytes);
  const Launch launch = halve(rig, data, bytes);
  const auto* host = static_cast<const char*>(pageable(bytes));
  const size_t piece = fixed ? bytes : bytes / rows;
  rig.start_clock();
  const cl_command_queue queue = rig.queue;
  for (size_t at = 0; at < bytes; at += piece)
    CHECK(clEnqueueWriteBuffer(queue, data, CL_TRUE, at, piece, host + at, 0, nullptr, nullptr));
  rig.run(launch);
}

// Needs `clwhy run --hash-transfers`.
void redundant_transfer(Rig& rig, bool fixed) {
  constexpr size_t bytes = 32 * MiB;
  const cl_program program = rig.build(R"(
    kernel void look_up(global float* out, global const float* table) {
      out[get_global_id(0)] += table[get_global_id(0) * 1024];
    })");
  const Launch launch{rig.kernel(program, "look_up"), 1024, 64};
  const cl_mem table = rig.resident_buffer(bytes);
  const void* host = pageable(bytes);
  set_arguments(launch.kernel, rig.resident_buffer(4 * KiB), table);
  rig.run(launch);
  rig.start_clock();
  for (int round = 0; round < 16; round++) {
    if (!fixed || round == 0)
      CHECK(clEnqueueWriteBuffer(rig.queue, table, CL_TRUE, 0, bytes, host, 0, nullptr, nullptr));
    ENQUEUE(rig.queue, launch, nullptr);
  }
  CHECK(clFinish(rig.queue));
}

// A program for each length. The twin passes the length as an argument.
void slow_build(Rig& rig, bool fixed) {
  const char* source = R"(
    kernel void fade(global float* x, uint n) {
      if (get_global_id(0) < LENGTH) x[get_global_id(0)] *= 0.9f;
    })";
  const cl_mem data = rig.resident_buffer(KiB);
  cl_program program = nullptr;
  rig.start_clock();
  for (cl_uint length = 1; length <= 64; length++) {
    const std::string options = "-DLENGTH=" + (fixed ? "n" : std::to_string(length));
    if (!program || !fixed) program = rig.build(source, options.c_str());
    const Launch launch{rig.kernel(program, "fade"), 64, 64};
    set_arguments(launch.kernel, data, length);
    ENQUEUE(rig.queue, launch, nullptr);
    CHECK(clReleaseKernel(launch.kernel));
    if (!fixed) CHECK(clReleaseProgram(program));
  }
  CHECK(clFinish(rig.queue));
}

}  // namespace

std::vector<Case> waste_cases() {
  return {{"sync-per-launch", sync_per_launch}, {"buffer-churn", buffer_churn},
          {"repeated-build", repeated_build},   {"slow-build", slow_build},
          {"small-transfers", small_transfers}, {"redundant-transfer", redundant_transfer}};
}

}  // namespace example
