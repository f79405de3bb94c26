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

enum Column {
  plain,
  blocked,
  boost,
  openmp,
  own_kernel,
  padded,
  first_guess,
  automatic,
  fixed_columns
};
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
         "__kernel void checked(__global float* y, __global const float* x, uint n) {\n"
         "  const size_t i = get_global_id(0);\n"
         "  if (i >= n) return;\n" +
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

struct Setting {
  bool generated;
  Variant variant;

  std::string name() const { return (generated ? "" : "plain, ") + to_string(variant); }
};

struct Kernels {
  Elementwise generated;
  Kernel plain;
  Kernel checked;
  Kernel blocked;

  Runner runner(const Setting& setting, const Queue& queue, std::size_t n) const {
    return setting.generated ? runner_of(generated.clone().pin(setting.variant), queue, n)
                             : runner_of(plain.clone().pin(setting.variant), queue, n);
  }
};

// Every width, block length and local size, and the plain kernel at every local size.
std::vector<Setting> all_settings(bool cpu, std::size_t n) {
  using List = std::vector<std::size_t>;
  std::vector<Setting> settings;
  for (const std::size_t local : cpu ? List{1, 16, 256, 1024, 4096} : List{32, 64, 128, 256}) {
    if (local > 1) settings.push_back({false, {{local, 1, 1}}});
    for (const std::size_t width : cpu ? List{1, 4, 8, 16} : List{1, 2, 4, 8}) {
      for (const std::size_t block : cpu ? List{1, 16, 128, 1024, 16384} : List{1, 2, 4, 16}) {
        if (local * block * width <= n) settings.push_back({true, {{local, 1, 1}, block, width}});
      }
    }
  }
  return settings;
}

// The fastest few. They race again with the others, since the timings that chose them flatter them.
std::vector<Setting> sweep(const Kernels& kernels, const Queue& queue, std::size_t n,
                           bool verbose) {
  std::vector<Setting> settings = all_settings(queue.context().device().is_cpu(), n);
  for (const auto& [rounds, kept] :
       {std::pair<int, std::size_t>{n < 1 << 20 ? 5 : 1, 20}, {9, sweep_finalists}}) {
    std::vector<Runner> runners;
    runners.reserve(settings.size());
    for (const Setting& setting : settings) runners.push_back(kernels.runner(setting, queue, n));
    const std::vector<double> times = race(runners, rounds, 0.03);
    std::vector<std::size_t> order(times.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](auto a, auto b) { return times[a] < times[b]; });
    std::vector<Setting> best;
    for (const std::size_t index : order) {
      if (verbose && kept != sweep_finalists)
        std::fprintf(stderr, "%zu %10.1f %s\n", n, times[index] * 1e6,
                     settings[index].name().c_str());
      if (best.size() < kept) best.push_back(settings[index]);
    }
    settings = std::move(best);
  }
  return settings;
}

struct Summary {
  std::vector<double> against_boost;
  double worst_against_sweep = 0;
  double worst_prime = 0;
  double worst_own_prime = 0;
};

// In the order of Column.
std::vector<Runner> contenders(const Map& map, const Kernels& kernels, const Queue& queue,
                               Data& data, std::size_t n, const Variant& guess) {
  const Kernel plain_kernel = kernels.plain.clone();
  const Kernel checked = kernels.checked.clone().set_args(data.y, data.x, n);
  const Kernel blocks = kernels.blocked.clone().set_args(data.y, data.x, n);
  const auto finish = [=] { queue.finish(); };
  // At 16M these searches would take minutes where sin is slow, and a tail costs nothing.
  if (n <= small_lengths[0]) {
    plain_kernel.tune(queue, n);
    checked.tune(queue, n);
  }
  kernels.generated.tune(queue, n);
  verify(map, kernels.generated, queue, data, n);
  return {{[=] { plain_kernel.submit(queue, n, CpuAdjust::off); }, finish},
          {[=] { blocks.submit(queue, n, CpuAdjust::on); }, finish},
          {boost_transform(map, queue, data.y, data.x, n), finish},
          {[&map, &data, n] { map.openmp(data.host_y.data(), data.host_x.data(), n); }, [] {}},
          runner_of(plain_kernel, queue, n),
          runner_of(checked, queue, n),
          kernels.runner({true, guess}, queue, n),
          runner_of(kernels.generated.clone(), queue, n)};
}

void compare_map(const Map& map, const Queue& queue, Data& data, const Lengths& lengths,
                 const MapOptions& options, Summary& summary) {
  const Context context = queue.context();
  const Program program = context.build(hand_written(map));
  const Kernels kernels{
      context.elementwise(map.name, "float* y, const float* x", map.body).set_args(data.y, data.x),
      program.kernel("plain").set_args(data.y, data.x), program.kernel("checked").bounds_checked(),
      program.kernel("blocked")};
  const Variant guess = kernels.generated.variant(lengths[0]);
  const std::vector<Setting> finalists =
      options.sweep ? sweep(kernels, queue, lengths[0], options.verbose) : std::vector<Setting>();
  std::vector<Runner> runners;
  for (const std::size_t n : lengths) {
    for (Runner& runner : contenders(map, kernels, queue, data, n, guess))
      runners.push_back(std::move(runner));
    for (const Setting& finalist : finalists) runners.push_back(kernels.runner(finalist, queue, n));
  }
  const std::size_t columns = runners.size() / 2;
  // Most of the time goes to those that must be told apart to within a few percent.
  for (std::size_t at = 0; at < runners.size(); ++at)
    runners[at].share = at % columns >= automatic ? 4 : 1;
  const std::vector<double> times = race(runners, 121, 0.09);
  for (std::size_t row = 0; row < 2; ++row) {
    const double* time = &times[row * columns];
    const auto print = [](double seconds) {
      std::printf(" %.*f |", seconds < 1e-4, seconds * 1e6);
    };
    std::printf("| %s | %zu |", map.name.c_str(), lengths[row]);
    std::for_each(time, time + fixed_columns, print);
    summary.against_boost.push_back(time[boost] / time[automatic]);
    if (options.sweep) {
      const double* best = std::min_element(time + fixed_columns, time + columns);
      print(*best);
      if (options.verbose)
        std::fprintf(stderr, "best: %s\n", finalists[best - time - fixed_columns].name().c_str());
      summary.worst_against_sweep = std::max(summary.worst_against_sweep, time[automatic] / *best);
    } else {
      std::printf(" - |");
    }
    std::printf(" %s |\n", to_string(kernels.generated.variant(lengths[row])).c_str());
  }
  std::fflush(stdout);
  summary.worst_prime =
      std::max(summary.worst_prime, times[columns + automatic] / times[automatic]);
  summary.worst_own_prime =
      std::max(summary.worst_own_prime, times[columns + own_kernel] / times[own_kernel]);
}

}  // namespace

void compare_maps(const Context& context, const MapOptions& options) {
  const Queue queue = context.queue();
  context.set_tuning(Tuning::remembered);
  std::puts(
      "| µs a launch | Length | Plain | Blocks | Boost | OpenMP | Own | Own, padded | "
      "First guess | Automatic | Sweep | Chosen |\n"
      "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|");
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
      "\nBoost / automatic: %.2f in geometric mean, %.2f at least\nprime / round: %.2f at most, "
      "and %.2f for the own kernel\n",
      std::exp(logs / gains.size()), *std::min_element(gains.begin(), gains.end()),
      summary.worst_prime, summary.worst_own_prime);
  if (options.sweep) std::printf("automatic / sweep: %.2f at most\n", summary.worst_against_sweep);
}

}  // namespace clwhy::bench
