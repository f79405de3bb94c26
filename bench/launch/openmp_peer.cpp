#include <cmath>

#include "maps.hpp"

namespace clwhy::bench {
namespace {

void saxpy(float* y, const float* x, std::size_t n) {
#pragma omp parallel for simd
  for (std::size_t i = 0; i < n; ++i) y[i] = 0.5f * x[i] + y[i];
}

void sinexp(float* y, const float* x, std::size_t n) {
#pragma omp parallel for simd
  for (std::size_t i = 0; i < n; ++i) y[i] = std::sin(x[i]) * std::exp(-x[i] * x[i]);
}

void branchy(float* y, const float* x, std::size_t n) {
#pragma omp parallel for simd
  for (std::size_t i = 0; i < n; ++i) {
    const float v = x[i];
    y[i] = v > 1.0f ? std::sqrt(v) + 1.0f : v > 0.0f ? v * v : v > -1.0f ? -v : 1.0f / v;
  }
}

}  // namespace

const std::vector<Map>& all_maps() {
  static const std::vector<Map> maps = {
      {"saxpy", "y[i] = 0.5f * x[i] + y[i];", true, saxpy},
      {"sinexp", "y[i] = sin(x[i]) * exp(-x[i] * x[i]);", false, sinexp},
      {"branchy",
       "const float v = x[i];\n"
       "if (v > 1.0f) y[i] = sqrt(v) + 1.0f;\n"
       "else if (v > 0.0f) y[i] = v * v;\n"
       "else if (v > -1.0f) y[i] = -v;\n"
       "else y[i] = 1.0f / v;",
       false, branchy}};
  return maps;
}

}  // namespace clwhy::bench
