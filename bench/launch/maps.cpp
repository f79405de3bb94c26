#include "maps.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <stdexcept>

#include "race.hpp"

namespace clwhy::bench {
namespace {

// A round length and the nearest prime below it.
using Lengths = std::array<std::size_t, 2>;
constexpr Lengths small_lengths{65536, 65521};
constexpr Lengths large_lengths{16777216, 16777213};

enum Column { plain, blocked, boost, openmp, own_kernel, first_guess, automatic, fixed_columns };
constexpr std::size_t sweep_finalists = 4;

struct Data {
  std::vector<float> host_x;
  std::vector<float> host_y;
  Buffer<float> x;
  Buffer<float> y;
};

Data make_data(const Context& context, std::size_t n) {
  Data data{std::vector<float>(n), std::vector<float>(n, 1.0f)};
  std::mt19937 random(1);
  for (float& value : data.host_x) value = std::uniform_real_distribution<float>(-2, 2)(random);
  data.x = context.buffer(data.host_x);
  data.y = context.buffer(data.host_y);
  return data;
}

std::string hand_written(const Map& map) {
  return "__kernel void plain(__global float* y, __global const float* x) {\n"
         "  const size_t i = get_global_id(0);\n" +
         map.body +
         "\n}\n"
         "__kernel void blocked(__global float* y, __global const float* x, uint n) {\n"
         "  const size_t g = get_global_id(0), end = min((g + 1) * BLOCK_LEN, (size_t)n);\n"
         "  for (size_t i = g * BLOCK_LEN; i < end; ++i) {\n" +
         map.body + "\n}\n}\n";
}

template <class Launchable>
Runner runner_of(const Launchable& kernel, const Queue& queue, std::size_t n) {
  return {[=] { kernel.submit(queue, n); }, [=] { queue.finish(); }};
}

// A fast wrong answer must not win.
void verify(const Map& map, const Elementwise& kernel, const Queue& queue, Data& data,
            std::size_t n) {
  std::fill(data.host_y.begin(), data.host_y.end(), 1.0f);
  queue.write(data.y, data.host_y);
  kernel.submit(queue, n);
  const std::vector<float> got = queue.to_vector(data.y);
  map.openmp(data.host_y.data(), data.host_x.data(), n);
  if (std::equal(got.begin(), got.end(), data.host_y.begin(),
                 [](float a, float b) { return std::abs(a - b) < 1e-5f; }))
    return;
  throw std::runtime_error(map.name + " disagrees with the host");
}

struct Entrant {
  std::string name;
  Runner runner;
};

// Every width, block length and local size, and the plain kernel at every local size.
std::vector<Entrant> sweep(const Elementwise& generated, const Kernel& plain_kernel,
                           const Queue& queue, std::size_t n, bool verbose) {
  const bool cpu = queue.context().device().is_cpu();
  std::vector<Entrant> entrants;
  for (const std::size_t local : cpu ? std::vector<std::size_t>{1, 16, 64, 256, 1024, 4096}
                                     : std::vector<std::size_t>{32, 64, 128, 256}) {
    if (local > 1) {
      const Variant variant{{local, 1, 1}};
      entrants.push_back(
          {"plain, " + to_string(variant), runner_of(plain_kernel.clone().pin(variant), queue, n)});
    }
    for (const std::size_t width : {1, 4, 8, 16}) {
      for (const std::size_t block : {1, 16, 128}) {
        const Variant variant{{local, 1, 1}, block, width};
        if (local * block * width > n || (width > 1 && !generated.vectorized())) continue;
        entrants.push_back(
            {to_string(variant), runner_of(generated.clone().pin(variant), queue, n)});
      }
    }
  }
  for (const auto& [rounds, kept] :
       {std::pair<int, std::size_t>{n < 1 << 20 ? 5 : 1, 12}, {7, sweep_finalists}}) {
    std::vector<Runner> runners;
    runners.reserve(entrants.size());
    for (const Entrant& entrant : entrants) runners.push_back(entrant.runner);
    const std::vector<double> times = race(runners, rounds, 0.03);
    std::vector<std::size_t> order(times.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](auto a, auto b) { return times[a] < times[b]; });
    std::vector<Entrant> best;
    for (const std::size_t index : order) {
      if (verbose && kept != sweep_finalists)
        std::fprintf(stderr, "%zu %10.1f %s\n", n, times[index] * 1e6,
                     entrants[index].name.c_str());
      if (best.size() < kept) best.push_back(entrants[index]);
    }
    entrants = std::move(best);
  }
  return entrants;
}

struct Summary {
  std::vector<double> against_boost;
  double worst_against_sweep = 0;
  double worst_prime = 0;
};

std::vector<Entrant> make_entrants(const Map& map, const Queue& queue, Data& data, std::size_t n,
                                   const Variant& guess, const Elementwise& generated,
                                   const MapOptions& options) {
  const Program program = queue.context().build(hand_written(map));
  const Kernel plain_kernel = program.kernel("plain").set_args(data.y, data.x);
  const Kernel blocked_kernel = program.kernel("blocked").set_args(data.y, data.x, n);
  const auto finish = [=] { queue.finish(); };
  const Variant own = plain_kernel.tune(queue, n);
  const Variant tuned = generated.tune(queue, n);
  verify(map, generated, queue, data, n);
  std::vector<Entrant> entrants = {
      {"", {[=] { plain_kernel.submit(queue, n, CpuAdjust::off); }, finish}},
      {"", {[=] { blocked_kernel.submit(queue, n, CpuAdjust::on); }, finish}},
      {"", {boost_transform(map, queue, data.y, data.x, n), finish}},
      {"", {[&map, &data, n] { map.openmp(data.host_y.data(), data.host_x.data(), n); }, [] {}}},
      {to_string(own), runner_of(plain_kernel.clone(), queue, n)},
      {to_string(guess), runner_of(generated.clone().pin(guess), queue, n)},
      {to_string(tuned), runner_of(generated.clone(), queue, n)}};
  if (!options.sweep) return entrants;
  for (Entrant& finalist : sweep(generated, plain_kernel, queue, n, options.verbose))
    entrants.push_back(std::move(finalist));
  return entrants;
}

void compare_map(const Map& map, const Queue& queue, Data& data, const Lengths& lengths,
                 const MapOptions& options, Summary& summary) {
  Elementwise generated =
      queue.context().elementwise(map.name, "float* y, const float* x", map.body);
  generated.set_args(data.y, data.x);
  const Variant guess = generated.variant(lengths[0]);
  std::vector<Entrant> entrants;
  std::vector<Runner> runners;
  for (const std::size_t n : lengths) {
    for (Entrant& entrant : make_entrants(map, queue, data, n, guess, generated, options)) {
      runners.push_back(entrant.runner);
      entrants.push_back(std::move(entrant));
    }
  }
  const std::vector<double> times = race(runners, 41, 0.15);
  const std::size_t columns = times.size() / 2;
  for (std::size_t row = 0; row < 2; ++row) {
    const double* time = &times[row * columns];
    std::printf("| %s | %zu |", map.name.c_str(), lengths[row]);
    for (std::size_t column = 0; column < fixed_columns; ++column)
      std::printf(" %.*f |", time[column] < 1e-4, time[column] * 1e6);
    summary.against_boost.push_back(time[boost] / time[automatic]);
    if (options.sweep) {
      const double* best = std::min_element(time + fixed_columns, time + columns);
      std::printf(" %.*f |", *best < 1e-4, *best * 1e6);
      if (options.verbose)
        std::fprintf(stderr, "best: %s\n", entrants[best - times.data()].name.c_str());
      summary.worst_against_sweep = std::max(summary.worst_against_sweep, time[automatic] / *best);
    } else {
      std::printf(" - |");
    }
    std::printf(" %s |\n", entrants[row * columns + automatic].name.c_str());
  }
  std::fflush(stdout);
  summary.worst_prime =
      std::max(summary.worst_prime, times[columns + automatic] / times[automatic]);
}

}  // namespace

void compare_maps(const Context& context, const MapOptions& options) {
  const Queue queue = context.queue();
  context.set_tuning(Tuning::remembered);
  std::puts(
      "| µs a launch | Length | Plain | Blocks | Boost | OpenMP | Own kernel | First guess | "
      "Automatic | Sweep | Chosen |\n"
      "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|");
  Summary summary;
  for (const Lengths& lengths : {small_lengths, large_lengths}) {
    if (!(lengths == small_lengths ? options.small : options.large)) continue;
    Data data = make_data(context, lengths[0]);
    for (const Map& map : all_maps()) {
      if (std::count(options.names.begin(), options.names.end(), map.name))
        compare_map(map, queue, data, lengths, options, summary);
    }
  }
  const std::vector<double>& gains = summary.against_boost;
  const double logs = std::accumulate(gains.begin(), gains.end(), 0.0,
                                      [](double sum, double gain) { return sum + std::log(gain); });
  std::printf(
      "\nBoost / automatic: %.2f in geometric mean, %.2f at least\nprime / round: %.2f at most\n",
      std::exp(logs / gains.size()), *std::min_element(gains.begin(), gains.end()),
      summary.worst_prime);
  if (options.sweep) std::printf("automatic / sweep: %.2f at most\n", summary.worst_against_sweep);
}

}  // namespace clwhy::bench
