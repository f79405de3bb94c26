#include "solver.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <stdexcept>

#include "../../examples/launch/poisson_solver.hpp"
#include "race.hpp"

namespace clwhy::bench {
namespace {

constexpr double longest_run = 0.05;  // Seconds. Beyond that, longer lengths are left out.
// As on llvmpipe, which cuts its long loops short.
constexpr const char* wrong_peer =
    "Boost.Compute's result above is wrong, so its time does not count.";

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

// The residual after that many iterations, in doubles.
double solve_on_the_host(const std::vector<float>& b, std::size_t side, int iterations) {
  std::vector<double> r(b.begin(), b.end());
  std::vector<double> p = r;
  std::vector<double> q = r;
  double rr = std::inner_product(r.begin(), r.end(), r.begin(), 0.0);
  for (int n = 0; n < iterations; ++n) {
    for (std::size_t at = 0; at < p.size(); ++at) {
      q[at] = 4 * p[at] - (at % side ? p[at - 1] : 0) - ((at + 1) % side ? p[at + 1] : 0) -
              (at >= side ? p[at - side] : 0) - (at + side < p.size() ? p[at + side] : 0);
    }
    const double alpha = rr / std::inner_product(p.begin(), p.end(), q.begin(), 0.0);
    for (std::size_t at = 0; at < p.size(); ++at) r[at] -= alpha * q[at];
    const double before = std::exchange(rr, std::inner_product(r.begin(), r.end(), r.begin(), 0.0));
    for (std::size_t at = 0; at < p.size(); ++at) p[at] = r[at] + rr / before * p[at];
  }
  return std::sqrt(rr);
}

// Only reads, from four places at once. Its condition never holds.
constexpr const char* read_source = R"(
__kernel void read_all(__global V* x, __global const V* y) {
  const size_t i = get_global_id(0), j = i + get_global_size(0);
  const V sum = x[i] + x[j] + y[i] + y[j];
  if (any(sum > 9)) x[i] = sum;
})";

}  // namespace

void compare_dots(const Context& context) {
  const Queue queue = context.queue();
  const Queue peers = context.queue();
  Reduction<float> dot = context.dot<float>();
  // The bandwidth is the better of two kernels that only read. Writing too may move more bytes.
  const std::size_t width = context.device().is_cpu() ? 16 : 4;
  Kernel read_all =
      context.build(read_source, "-w -DV=float" + std::to_string(width)).kernel("read_all");
  Elementwise scan =
      context.elementwise("scan", "float* y, const float* x", "if (x[i] * y[i] > 2) y[i] = 0;");
  Elementwise saxpy =
      context.elementwise("saxpy", "float* y, const float* x, float a", "y[i] += a * x[i];");
  const Buffer<float> result = context.buffer<float>(1);
  const auto finish = [&] { queue.finish(); };
  std::puts(
      "| Dot, length | Boost, µs | compute, µs | Boost / compute | submit, µs | Reading, GB/s | "
      "compute's share | submit's share | saxpy, GB/s |\n|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
  for (const std::size_t n : {1024, 65536, 1048576, 16777259, 67108864}) {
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
    const bool peer_is_right = std::abs(peer() - wanted) <= 1e-3 * std::sqrt(n);
    scan.set_args(y, x);
    read_all.set_args(x, y);
    saxpy.set_args(scratch, x, 0.0f);
    const std::vector<double> times =
        race({{[&] { peer(); }, [] {}},
              {[&] { dot.compute(queue, n); }, [] {}},
              {[&] { dot.submit(queue, n, result); }, finish},
              {[&] { scan.submit(queue, n); }, finish},
              {[&] { saxpy.submit(queue, n); }, finish},
              {[&] { read_all.submit(queue, n / width / 2 / 16 * 16); }, finish}},
             21, 0.3);
    const double best = std::min(times[3], times[5]);
    std::printf("| %zu | %.1f | %.1f | %.2f | %.1f | %.1f | %.0f%% | %.0f%% | %.1f |\n", n,
                1e6 * times[0], 1e6 * times[1], times[0] / times[1], 1e6 * times[2],
                8e-9 * n / best, 100 * best / times[1], 100 * best / times[2],
                12e-9 * n / times[4]);
    if (!peer_is_right) std::puts(wrong_peer);
    std::fflush(stdout);
    if (times[1] > longest_run) break;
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
  int compared = 0;
  for (const std::size_t side : sides) {
    const std::vector<float> host_b = random_values(side * side, 3);
    const Buffer<float> b = context.buffer(host_b);
    example::PoissonSolver solver(queue, side);
    const auto ours = [&] {
      solver.start(b);
      for (int n = 0; n < iterations; ++n) solver.iterate();
      return solver.residual();
    };
    const std::function<float()> peer = boost_solver(peers, b, side, iterations);
    const double wanted = solve_on_the_host(host_b, side, iterations);
    require_near("the residual", ours(), wanted, 1e-3 * wanted);
    // On a CPU, Boost.Compute adds each core's share in one float, which loses several per cent.
    const bool peer_is_right = std::abs(peer() - wanted) <= 0.2 * wanted;
    const std::vector<double> times =
        race({{[&] { peer(); }, [] {}}, {[&] { ours(); }, [] {}}}, 21, 1);
    std::printf("| %zu² | %.1f | %.1f | %.2f |\n", side, 1e6 * times[0] / iterations,
                1e6 * times[1] / iterations, times[0] / times[1]);
    std::fflush(stdout);
    if (!peer_is_right) {
      std::puts(wrong_peer);
      break;
    }
    product *= times[0] / times[1];
    ++compared;
  }
  std::printf("\nBoost / clwhy, geometric mean: %.2f\n\n",
              std::pow(product, 1.0 / std::max(compared, 1)));
}

}  // namespace clwhy::bench
