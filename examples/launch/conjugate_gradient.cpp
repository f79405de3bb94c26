// Solves Poisson's equation for a right side whose solution is known, and measures the error.

#include <cstdio>
#include <random>
#include <vector>

#include "poisson_solver.hpp"

int main() try {
  using namespace clwhy;
  constexpr std::size_t side = 251;
  constexpr int most_iterations = 2000;
  std::vector<float> wanted(side * side);
  std::mt19937 random(1);
  for (float& value : wanted) value = static_cast<float>(random() % 2001) / 1000 - 1;

  const Context context;
  const Queue queue = context.queue();
  const Buffer<float> exact = context.buffer(wanted);
  const Buffer<float> b = context.buffer<float>(exact.size());
  context.build(example::laplacian_source)
      .kernel("laplacian")
      .set_args(b, exact, side)
      .submit(queue, {side, side});
  Reduction<float> distance =
      context.reduction<float>("greatest_error", "const float* x, const float* y",
                               "fabs(x[i] - y[i])", "a > b || a != a ? a : b", "0");

  example::PoissonSolver solver(queue, side);
  solver.start(b);
  const float goal = 1e-6f * solver.residual();
  int iterations = 0;
  // Looking at the residual waits for the device, so that is done only now and then.
  while (iterations < most_iterations && solver.residual() > goal) {
    for (int n = 0; n < 50; ++n, ++iterations) solver.iterate();
  }

  const float error = distance.set_args(solver.solution(), exact).compute(queue, exact.size());
  std::printf("%s\n%d iterations, residual %.9g, greatest error %.9g\n",
              context.device().name().c_str(), iterations, solver.residual(), error);
  if (!(error < 1e-3f)) return 1;
  std::printf("all %zu results are right\n", exact.size());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
