#include "solver.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>

#include "../../examples/launch/poisson_solver.hpp"
#include "race.hpp"

namespace clwhy::bench {
namespace {

std::vector<float> random_values(std::size_t count, unsigned seed) {
  std::vector<float> values(count);
  std::mt19937 random(seed);
  for (float& value : values) value = static_cast<float>(random() % 2001) / 1000 - 1;
  return values;
}

void require_near(const char* what, double got, double wanted, double tolerance) {
  if (std::abs(got - wanted) <= tolerance) return;
  throw std::runtime_error(std::string(what) + " is " + std::to_string(got) + ", not " +
                           std::to_string(wanted));
}

}  // namespace

void compare_dots(const Context& context) {
  const Queue queue = context.queue();
  const Queue peers = context.queue();
  Reduction<float> dot = context.dot<float>();
  // The bandwidth is the best of three ways to move as many bytes: this, saxpy, and a copy.
  Elementwise scan =
      context.elementwise("scan", "float* y, const float* x", "if (x[i] * y[i] > 2) y[i] = 0;");
  Elementwise saxpy =
      context.elementwise("saxpy", "float* y, const float* x, float a", "y[i] += a * x[i];");
  const Buffer<float> result = context.buffer<float>(1);
  const auto finish = [&] { queue.finish(); };
  std::puts(
      "| Dot, length | Boost, µs | compute, µs | Boost / compute | submit, µs | Bandwidth, GB/s | "
      "compute's share | submit's share |\n|--:|--:|--:|--:|--:|--:|--:|--:|");
  for (const std::size_t n : {1000, 65536, 1048576, 16777213, 67108864}) {
    const std::vector<float> host_x = random_values(n, 1);
    const std::vector<float> host_y = random_values(n, 2);
    const Buffer<float> x = context.buffer(host_x);
    const Buffer<float> y = context.buffer(host_y);
    const Buffer<float> scratch = context.buffer(host_y);
    double wanted = 0;
    for (std::size_t i = 0; i < n; ++i) wanted += double{host_x[i]} * host_y[i];
    const std::function<float()> peer = boost_dot(peers, x, y);
    require_near("the dot product", dot.set_args(x, y).compute(queue, n), wanted,
                 1e-5 * std::sqrt(n));
    require_near("Boost's dot product", peer(), wanted, 1e-3 * std::sqrt(n));
    scan.set_args(y, x);
    saxpy.set_args(scratch, x, 0.0f);
    const std::vector<double> times = race({{[&] { peer(); }, [] {}},
                                            {[&] { dot.compute(queue, n); }, [] {}},
                                            {[&] { dot.submit(queue, n, result); }, finish},
                                            {[&] { scan.submit(queue, n); }, finish},
                                            {[&] { saxpy.submit(queue, n); }, finish},
                                            {[&] { queue.copy(x, scratch); }, finish}},
                                           21, 0.3);
    const double best = std::min({times[3], times[4] * 2 / 3, times[5]});
    std::printf("| %zu | %.1f | %.1f | %.2f | %.1f | %.1f | %.0f%% | %.0f%% |\n", n, 1e6 * times[0],
                1e6 * times[1], times[0] / times[1], 1e6 * times[2], 8e-9 * n / best,
                100 * best / times[1], 100 * best / times[2]);
    std::fflush(stdout);
  }
  std::puts("");
}

void compare_solvers(const Context& context) {
  constexpr int iterations = 20;
  constexpr std::size_t sides[] = {128, 512, 2048};
  const Queue queue = context.queue();
  const Queue peers = context.queue();
  std::puts("| Solver, grid | Boost, µs an iteration | clwhy | Boost / clwhy |\n|--:|--:|--:|--:|");
  double product = 1;
  for (const std::size_t side : sides) {
    const Buffer<float> b = context.buffer(random_values(side * side, 3));
    example::PoissonSolver solver(queue, side);
    const auto ours = [&] {
      solver.start(b);
      for (int n = 0; n < iterations; ++n) solver.iterate();
      return solver.residual();
    };
    const std::function<float()> peer = boost_solver(peers, b, side, iterations);
    const float wanted = peer();
    require_near("the residual", ours(), wanted, 0.05 * wanted);
    const std::vector<double> times =
        race({{[&] { peer(); }, [] {}}, {[&] { ours(); }, [] {}}}, 21, 1);
    std::printf("| %zu² | %.1f | %.1f | %.2f |\n", side, 1e6 * times[0] / iterations,
                1e6 * times[1] / iterations, times[0] / times[1]);
    std::fflush(stdout);
    product *= times[0] / times[1];
  }
  std::printf("\nBoost / clwhy, geometric mean: %.2f\n\n",
              std::pow(product, 1.0 / std::size(sides)));
}

}  // namespace clwhy::bench
