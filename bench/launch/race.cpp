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

struct Lane {
  int batch = 1;
  int rounds = 1;
  std::vector<double> samples;
};

// From ever longer batches, since on a busy machine the wait at the end of a short one is most of
// it.
Lane prepare_lane(const Runner& runner, int rounds, double budget) {
  constexpr double batch_seconds = 3e-3;
  constexpr int longest_batch = 512;
  time_batch(runner, 1);  // It may compile.
  double best = time_batch(runner, 1);
  for (int runs = 2; runs <= longest_batch && best * runs < 12 * batch_seconds; runs *= 2) {
    best = std::min(best, time_batch(runner, runs) / runs);
    if (rounds == 1) break;
  }
  Lane lane{std::clamp(static_cast<int>(batch_seconds / best), 1, longest_batch)};
  lane.rounds =
      std::min(rounds, std::max(3, static_cast<int>(runner.share * budget / (best * lane.batch))));
  if (rounds == 1) lane = {1, 0, {best}};
  return lane;
}

}  // namespace

std::vector<double> race(const std::vector<Runner>& runners, int rounds, double budget) {
  std::vector<Lane> lanes;
  lanes.reserve(runners.size());
  for (const Runner& runner : runners) lanes.push_back(prepare_lane(runner, rounds, budget));
  std::vector<std::size_t> order(runners.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(1);
  for (int round = 0; round < rounds; ++round) {
    std::shuffle(order.begin(), order.end(), random);
    for (const std::size_t n : order) {
      Lane& lane = lanes[n];
      // Fewer turns are spread over the whole race.
      if ((round + 1) * lane.rounds / rounds == round * lane.rounds / rounds) continue;
      lane.samples.push_back(time_batch(runners[n], lane.batch) / lane.batch);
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
