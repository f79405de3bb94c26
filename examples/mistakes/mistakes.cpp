#include "mistakes.hpp"

#include <cstdio>

namespace example {

cl_kernel small_kernel(const Rig& rig, const char* name, const char* options) {
  const char* source = R"(
kernel void fill(global float* out, float value) { out[get_global_id(0)] = value; }
kernel void scale(global float* out, global const float* in, float factor) {
  out[get_global_id(0)] = in[get_global_id(0)] * factor;
}
kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void tiled(global float* out, local float* scratch) {
  scratch[get_local_id(0)] = get_global_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = scratch[63 - get_local_id(0)];
})";
  return rig.kernel(rig.build(source, options), name);
}

cl_kernel ready_kernel(const Rig& rig) {
  cl_kernel fill = small_kernel(rig, "fill");
  set_arguments(fill, rig.buffer(bytes), 1.0F);
  return fill;
}

cl_event completed_event(cl_command_queue queue, cl_kernel kernel) {
  cl_event event;
  CHECK(LAUNCH(queue, kernel, 0, nullptr, &event));
  CHECK(clFinish(queue));
  return event;
}

void show(cl_int status) {
  printf("status %d\n", status);
  fflush(stdout);
}

}  // namespace example

int main(int argc, char** argv) {
  using namespace example;
  std::vector<Case> cases;
  for (const auto& group : {bad_call_cases(), bad_handle_cases(), data_cases(), ordering_cases()})
    cases.insert(cases.end(), group.begin(), group.end());
  return run_case(argc, argv, cases);
}
