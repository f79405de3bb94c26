#include "race.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>

namespace clwhy::bench {
namespace {

double time_batch(const Runner& runner, int runs) {
  const auto begin = std::chrono::steady_clock::now();
  for (int run = 0; run < runs; ++run) runner.start();
  runner.finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
}

}  // namespace

std::vector<double> race(const std::vector<Runner>& runners, int rounds, double budget) {
  struct Lane {
    int batch = 1;
    double spent = 0;
    std::vector<double> samples;
  };
  std::vector<Lane> lanes(runners.size());
  for (std::size_t n = 0; n < runners.size(); ++n) {
    time_batch(runners[n], 1);  // It may compile.
    while ((lanes[n].spent = time_batch(runners[n], lanes[n].batch)) < 1e-3 &&
           lanes[n].batch < 1024)
      lanes[n].batch *= 2;
    if (runners[n].rest) runners[n].rest();
    if (rounds == 1) lanes[n].samples = {lanes[n].spent / lanes[n].batch};
  }
  std::vector<std::size_t> order(runners.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(1);
  for (int round = 0; round < rounds; ++round) {
    std::shuffle(order.begin(), order.end(), random);
    for (const std::size_t n : order) {
      Lane& lane = lanes[n];
      if (lane.spent > budget &&
          lane.samples.size() >= static_cast<std::size_t>(std::min(rounds, 3)))
        continue;
      // Wakes its threads and, for a short length, brings its data into their caches.
      if (lane.batch > 1 || runners[n].rest) time_batch(runners[n], lane.batch / 4 + 1);
      const double seconds = time_batch(runners[n], lane.batch);
      if (runners[n].rest) runners[n].rest();
      lane.spent += seconds;
      lane.samples.push_back(seconds / lane.batch);
    }
  }
  std::vector<double> times;
  for (Lane& lane : lanes) {
    std::sort(lane.samples.begin(), lane.samples.end());
    times.push_back(lane.samples[(lane.samples.size() - 1) / 4]);
  }
  return times;
}

}  // namespace clwhy::bench
