// Programs that are slower than they need be, or that time themselves wrongly. Each case is named
// after the rule that finds it.
#include "performance/performance.hpp"

namespace example {

Launch halve(Rig& rig, cl_mem data, size_t bytes) {
  static const cl_program program = rig.build(R"(
    kernel void halve(global float* x, uint n) {
      size_t i = get_global_id(0);
      if (i < n) x[i] = x[i] * 0.5f + 1;
    })");
  const size_t count = bytes / sizeof(float);
  const Launch launch{rig.kernel(program, "halve"), (count + 255) / 256 * 256, 256};
  set_arguments(launch.kernel, rig.resident_buffer(KiB), cl_uint{0});
  rig.run(launch);
  set_arguments(launch.kernel, data, static_cast<cl_uint>(count));
  return launch;
}

}  // namespace example

int main(int argc, char** argv) {
  using namespace example;
  std::vector<Case> cases;
  for (const auto& some : {late_cases(), waste_cases(), timing_cases()})
    cases.insert(cases.end(), some.begin(), some.end());
  return run_case(argc, argv, cases);
}
