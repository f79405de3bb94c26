#include <map>

#include "programs.hpp"

cl_kernel example::kernel_named(const Rig& rig, const char* name) {
  static std::map<cl_context, cl_program> programs;
  cl_program& program = programs[rig.context];
  if (!program)
    program = rig.build(R"(
#define I get_global_id(0)
kernel void add(global float* out, global const float* in) { out[I] += in[I]; }
kernel void lax_add(global float* out, global float* in) { out[I] += in[I]; }
kernel void clear(global float* out) { out[I] = 0; }
kernel void clear_from(global float* out, int first) { out[first + I] = 0; }
kernel void clear_at(global float* out, global const int* at) { out[at[I]] = 0; }
kernel void twice(global float* out, int n) { if (I < n) out[I] *= 2; }
kernel void shared(global float* out, local float* scratch) { scratch[0] = 1; out[I] = scratch[0]; }
kernel void paint(write_only image2d_t to) { write_imagef(to, (int2)(I % 32, I / 32), 0); }
kernel void look(global float* out, image2d_t from, sampler_t how) {
  out[I] = read_imagef(from, how, (int2)(I % 32, I / 32)).x;
})");
  return rig.kernel(program, name);
}

int main(int argc, char** argv) {
  using namespace example;
  return run_case(argc, argv,
                  {{"correct", correct, false},
                   {"failures", failures, false},
                   {"inputs", inputs, false},
                   {"leaks", leaks, false},
                   {"odd", odd, false},
                   {"races", races, false}});
}
