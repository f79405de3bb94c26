// Kernels made from a seed, with all that makes a rewrite hard: dependences, aliasing, barriers,
// divergence, wrapping numbers and odd sizes.
#pragma once

#include <string>

#include "kernel/tuned.hpp"

// Its parameters: float* a, float* b, const float* c, const int* p, int* q, int* h, int n, int m,
// float s.
struct RandomKernel {
  static constexpr size_t elements = 1 << 14, bins = 16;  // of `h`, and of the other buffers
  static constexpr int most_m = 6, most_p = 7;            // both are from 0

  std::string source;
  clwhy::kernel::Range range;
  int n = 0;             // the work-items of dimension 0 that pass its bounds test, if it has one
  bool aliased = false;  // `b` is `a`
  bool has_race = false;
};

RandomKernel random_kernel(unsigned seed);
