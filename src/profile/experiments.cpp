#include "profile/experiments.hpp"

#include <atomic>
#include <numeric>

#include <algorithm>
#include <cmath>
#include "experiment/engine/child.hpp"
#include "kernel/macros.hpp"
#include "profile/counts.hpp"

namespace clwhy::profile {
namespace {

using experiment::Bench;
using experiment::Built;
using experiment::steady_now;
using kernel::WhatIf;
using namespace std::chrono_literals;

constexpr size_t most_timings = 15, usual_timings = 3;
// However slow the machine, the likeliest causes are tried.
constexpr size_t fewest_experiments = 3;
constexpr model::Duration time_for_timings = 300ms, long_run = 500ms, time_for_a_build = 20s;
// Further from 1 than these, a speed-up is no matter of noise.
constexpr double clear_gain = 1.6, clear_loss = 0.8;

// Other users of the machine only ever slow a run down.
double lower_quartile(std::vector<double> times) {
  std::ranges::sort(times);
  return times[(times.size() - 1) / 4];
}

std::string transposed(std::string_view bytes, uint64_t row, uint64_t granule) {
  std::string moved(bytes);
  const uint64_t rows = bytes.size() / row, columns = row / granule;
  for (uint64_t r = 0; r < rows; r++)
    for (uint64_t c = 0; c < columns; c++)
      std::copy_n(&bytes[r * row + c * granule], granule, &moved[(c * rows + r) * granule]);
  return moved;
}

// Which work-item each one stands for, if those that run a region equally often are neighbours.
// They stay in their groups if the kernel can tell.
std::vector<uint32_t> sorted_items(const std::vector<uint32_t>& keys, const opencl::WorkSize& size,
                                   const opencl::Sizes& local, bool stay_in_groups) {
  constexpr uint64_t groups_sorted_together = 64;
  opencl::Sizes global{1, 1, 1};
  std::copy_n(size.global.begin(), size.dimensions, global.begin());
  const auto group_of = [&](uint64_t item) {
    const uint64_t across = opencl::divide_up(global[0], local[0]);
    const uint64_t down = opencl::divide_up(global[1], local[1]);
    const uint64_t group = (item / (global[0] * global[1]) / local[2] * down +
                            item / global[0] % global[1] / local[1]) *
                               across +
                           item % global[0] / local[0];
    return group;
  };
  std::vector<std::pair<uint32_t, uint32_t>> places(keys.size());  // a group, and an item
  for (uint32_t item = 0; item < keys.size(); item++) places[item] = {group_of(item), item};
  std::ranges::sort(places);
  auto sorted = places;
  std::ranges::stable_sort(sorted, {}, [&](const std::pair<uint32_t, uint32_t>& it) {
    return std::pair(stay_in_groups ? it.first : it.first / groups_sorted_together,
                     ~keys[it.second]);
  });
  std::vector<uint32_t> table(keys.size());
  for (size_t i = 0; i < table.size(); i++) table[places[i].second] = sorted[i].second;
  return table;
}

// One experiment, ready to run.
class Contender {
 public:
  Contender(const Copies& copies, const experiment::Cl& cl, Bench& bench,
            const opencl::Sizes& local, const Experiment& experiment)
      : bench_(bench),
        subject_(copies.subject),
        size_(experiment.rewritten ? experiment.rewritten->size
                                   : experiment.size.value_or(subject_.size)),
        built_(build(copies, experiment)),
        contents_(extra_contents(copies, cl, local, experiment.what_if)),
        extra_(cl, bench, contents_.size()) {
    if (experiment.rewritten)
      further_ = experiment.rewritten->further_arguments;
    else
      extra_.pass_to(built_, subject_.arguments.size());
    if (experiment.what_if.kind != WhatIf::transpose) return;
    for (const uint32_t id : experiment.what_if.subjects) {
      const Outline::Object& object = copies.outline().objects[id];
      const size_t store = store_of(subject_, object).value_or(0);
      stores_[store] =
          transposed(copies.inputs.of(store), experiment.what_if.figure, object.granule);
    }
  }

  // It leaves the inputs as the untouched kernel needs them.
  double run() {
    extra_.write(0, contents_.data(), contents_.size());
    for (const auto& [store, bytes] : stores_) bench_.memory().write(store, bytes);
    const double time = bench_.run(built_, {size_}, 1, further_).running_ns;
    for (const auto& [store, bytes] : stores_)
      if (subject_.stores[store].read_only) bench_.memory().restore(store);
    restore_inputs(bench_, subject_);
    return time;
  }

 private:
  Built build(const Copies& copies, const Experiment& experiment) const {
    if (experiment.rewritten) return bench_.build({experiment.rewritten->unit});
    return bench_.build_text(
        copies.what_if_text(experiment.what_if),
        experiment.options ? kernel::options_for_copy(*experiment.options) : copies.options(),
        subject_.kernel);
  }

  std::string extra_contents(const Copies& copies, const experiment::Cl& cl,
                             const opencl::Sizes& local, const WhatIf& what_if) const {
    const Outline& outline = copies.outline();
    if (what_if.kind == WhatIf::sort_items) {
      const std::vector<uint32_t> table =
          sorted_items(count_by_item(copies, cl, bench_, what_if.subjects[0]), subject_.size, local,
                       outline.sees_groups);
      restore_inputs(bench_, subject_);
      return {reinterpret_cast<const char*>(table.data()), table.size() * sizeof table[0]};
    }
    if (what_if.kind == WhatIf::copy_per_group || what_if.kind == WhatIf::sum_privately) {
      const Outline::Object& object = outline.objects[what_if.subjects[0]];
      std::string one(copies.inputs.of(store_of(subject_, object).value_or(0))), all;
      one.resize(WhatIf::copy_bytes(object.size));
      for (uint64_t i = 0; i < what_if.figure; i++) all += one;
      return all;
    }
    // As floats and as doubles, these bytes are ordinary numbers.
    std::string numbers(what_if.kind == WhatIf::cheapen ? WhatIf::cheapen_bytes : 4, '\x3f');
    return numbers;
  }

  Bench& bench_;
  const Subject& subject_;
  opencl::WorkSize size_;
  Built built_;
  std::string contents_;
  ExtraBuffer extra_;
  std::map<size_t, std::string> stores_;
  std::vector<uint32_t> further_;
};

double race(Bench& bench, const Subject& subject, const Built& plain, Contender& contender,
            model::Duration time) {
  std::vector<double> untouched, changed;
  const auto speedup = [&] { return lower_quartile(untouched) / lower_quartile(changed); };
  if (time < long_run) contender.run();  // a driver may compile, and pages are new
  for (const model::Duration end = steady_now() + time_for_timings;
       changed.size() < most_timings && (changed.size() < usual_timings || steady_now() < end);) {
    untouched.push_back(bench.run(plain, {subject.size}).running_ns);
    restore_inputs(bench, subject);
    changed.push_back(contender.run());
    if (time >= long_run && (speedup() > clear_gain || speedup() < clear_loss)) break;
  }
  // The lesser of two measures, so that one lucky timing makes no finding.
  std::vector<double> ratios;
  for (size_t i = 0; i < changed.size(); i++) ratios.push_back(untouched[i] / changed[i]);
  std::ranges::sort(ratios);
  return std::min(speedup(), ratios[ratios.size() / 2]);
}

}  // namespace

PlainRun run_plain(const Subject& subject, const Inputs& inputs, const experiment::Target& target,
                   const Traits& traits) {
  struct Shared {
    double time_ns;
    opencl::KernelLimits limits;
  };
  const os::SharedMemory memory(sizeof(Shared));
  const auto work = [&] {
    const experiment::Cl cl = experiment::open_opencl();
    const experiment::Device device = experiment::choose_device(cl, target);
    Bench bench(cl, device, subject, inputs);
    std::vector<experiment::BuildInput> units = subject.units;
    if (subject.origin == model::Program::Origin::source)
      units[0].options += telling_option(traits);
    const Built built = bench.build(units);
    os::reply(built.log);
    std::vector<double> times;
    bench.run(built, {subject.size});
    for (const model::Duration end = steady_now() + time_for_timings;
         times.size() < most_timings && (times.size() < 2 || steady_now() < end);) {
      restore_inputs(bench, subject);
      times.push_back(bench.run(built, {subject.size}).running_ns);
    }
    *memory.as<Shared>() = {lower_quartile(times), built.limits.kernel};
    fflush(stdout);
  };
  const os::ChildResult child =
      os::run_function(work, {.environment = telling_environment(*target.workspace + "/cache"),
                              .output = os::Output::capture,
                              .errors = os::Output::discard,
                              .time_limit = 5min + 100 * subject.recorded_time.value_or(0s)});
  if (!child.succeeded()) throw std::runtime_error("run by itself, it " + child.describe());
  const Shared& shared = *memory.as<Shared>();
  PlainRun run{model::Duration(std::llround(shared.time_ns)), shared.limits.preferred_multiple,
               read_compiler_output(child.reply + "\n" + child.output, subject.kernel)};
  for (const model::Argument& argument : subject.arguments)
    if (argument.form == model::Argument::Form::local) run.compiler.local_bytes += argument.size;
  run.compiler.local_bytes += shared.limits.local_memory;
  return run;
}

// A what-if may crash or hang. The next one then starts in a new child.
std::vector<Outcome> run_experiments(const Copies& copies, const opencl::Sizes& local,
                                     const std::vector<Experiment>& experiments,
                                     model::Duration time, model::Duration deadline,
                                     const Progress& progress) {
  struct Shared {
    std::atomic<size_t> begun;
    std::atomic<int64_t> stop_at;
    model::Duration longest;  // of the experiments so far
    double speedups[1];
  };
  const os::SharedMemory memory(sizeof(Shared) + experiments.size() * sizeof(double));
  Shared& shared = *memory.as<Shared>();
  double* speedups = shared.speedups;
  const size_t certain = std::min<size_t>(
      fewest_experiments,
      std::max<ptrdiff_t>(1, std::ranges::count_if(experiments, [](const Experiment& it) {
                            return it.what_if.kind != WhatIf::cheapen;
                          })));
  const auto has_more = [&] {
    return shared.begun < experiments.size() &&
           (shared.begun < certain || steady_now() + shared.longest < deadline);
  };
  const auto allow_one = [&] {
    shared.stop_at = (steady_now() + time_for_a_build + 20 * time).count();
  };
  const auto work = [&](const experiment::Cl& cl, Bench& bench) {
    const Built plain = bench.build(copies.subject.units);
    if (time < long_run) bench.run(plain, {copies.subject.size});
    while (has_more()) {
      const size_t index = shared.begun++;
      const model::Duration began = steady_now();
      allow_one();
      try {
        restore_inputs(bench, copies.subject);
        Contender contender(copies, cl, bench, local, experiments[index]);
        speedups[index] = race(bench, copies.subject, plain, contender, time);
      } catch (const std::runtime_error&) {  // it has no outcome
      }
      shared.longest = std::max(shared.longest, steady_now() - began);
    }
  };
  const auto keep_waiting = [&] {
    progress(
        fmt::format("experiment {} of {}", std::max<size_t>(1, shared.begun), experiments.size()));
    return steady_now().count() < shared.stop_at;
  };
  for (size_t before = SIZE_MAX;
       has_more() && std::exchange(before, shared.begun) != shared.begun;) {
    allow_one();
    try {
      copies.on_bench(work, {.keep_waiting = keep_waiting});
    } catch (const std::runtime_error&) {  // likewise
    }
  }
  std::vector<Outcome> outcomes(experiments.size());
  for (size_t i = 0; i < shared.begun; i++)
    outcomes[i] = {speedups[i] > 0 ? std::optional(speedups[i]) : std::nullopt, true};
  return outcomes;
}

}  // namespace clwhy::profile
