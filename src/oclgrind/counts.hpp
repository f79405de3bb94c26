// What the Oclgrind plugin tells `clwhy tune`.
#pragma once

#include <cstdint>

namespace clwhy::counting {

// Each lane of a vector counts, and a multiply-add counts as two.
struct Work {
  double flops = 0;         // of any precision
  double double_flops = 0;  // those of `flops` that are in double precision
  double integer_operations = 0;
  double function_calls = 0;  // sin, exp and the like, which are not in `flops`
  double bytes = 0;           // loaded from and stored to global memory and images

  void add(const Work& other, double times = 1) {
    flops += other.flops * times;
    double_flops += other.double_flops * times;
    integer_operations += other.integer_operations * times;
    function_calls += other.function_calls * times;
    bytes += other.bytes * times;
  }
};

// An estimate for the whole launch, brought up to date after each sampled work-group.
struct Counts {
  Work work;
  double footprint_bytes = 0;  // distinct bytes read plus distinct bytes written
  uint64_t groups = 0, sampled_groups = 0;
  bool by_item = false;  // each group was one work-item
  uint64_t errors = 0;   // that Oclgrind reported
};

inline constexpr char plugin_name[] = "libclwhy-oclgrind.so";

}  // namespace clwhy::counting

// Call it before making a context.
extern "C" void clwhy_count_into(clwhy::counting::Counts* counts);
