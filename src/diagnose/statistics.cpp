#include "diagnose/statistics.hpp"

#include <algorithm>
#include <numeric>

#include "diagnose/accounting/graph.hpp"
#include "model/limits.hpp"

namespace clwhy::diagnose {
namespace {

using model::Duration;

void count_calls(const model::Model& model, Statistics& statistics) {
  std::vector<CallStatistics> rows(trace::api_count);
  for (const model::Call& call : model.calls) {
    if (!model.run.covers(call.end)) continue;
    CallStatistics& row = rows[static_cast<size_t>(call.api)];
    row.api = call.api;
    row.count++;
    row.failed += call.status != 0;
    row.total += call.duration();
    row.max = std::max(row.max, call.duration());
  }
  std::erase_if(rows, [](const CallStatistics& row) { return !row.count; });
  statistics.calls = std::move(rows);
}

// Sampling times every long launch but few of the tiny ones, so each untimed launch counts as its
// own shape's median, and only failing that as its kernel's.
void estimate_untimed(const model::Model& model, std::span<const ClockCheck> clocks,
                      const std::vector<uint32_t>& untimed, std::vector<KernelStatistics>& rows) {
  std::unordered_map<model::ShapeId, std::vector<Duration>> samples;
  for (const model::CommandId id : model.commands.ids()) {
    const model::ShapeId shape = model.commands[id].shape();
    if (const auto run =
            shape && untimed[shape.index()] ? trusted_run_time(model, clocks, id) : std::nullopt)
      samples[shape].push_back(*run);
  }
  Duration left = model::most_in_all;
  for (const model::ShapeId shape : model.shapes.ids()) {
    if (!untimed[shape.index()]) continue;
    KernelStatistics& row = rows[model.functions[model.shapes[shape].function].name_index];
    const auto own = samples.find(shape);
    const Duration each = (own == samples.end() ? row.device : spread_of(own->second)).median;
    const int64_t count = untimed[shape.index()];
    const Duration estimate = std::min(each, left / count) * count;
    left -= estimate;
    row.estimated_total += estimate;
  }
}

void count_kernels(const model::Model& model, std::span<const ClockCheck> clocks,
                   Statistics& statistics) {
  std::vector<KernelStatistics> rows(model.kernel_names.size());
  std::vector<std::vector<Duration>> samples(rows.size());
  std::vector<uint32_t> untimed(model.shapes.size());
  for (const model::CommandId id : model.commands.ids()) {
    if (model.commands[id].kind != model::CommandKind::launch) continue;
    const uint32_t name = model.function_of(id)->name_index;
    const bool is_covered = model.covers(id);
    rows[name].launches += is_covered;
    // A launch's time counts in the first window that sees it.
    const bool is_late = !is_covered && model.run.is_window && model.commands[id].has_late_stamps &&
                         model.call_of(id).end < model.run.from;
    if (const auto run =
            is_covered || is_late ? trusted_run_time(model, clocks, id) : std::nullopt) {
      samples[name].push_back(*run);
    } else if (is_covered) {
      untimed[model.commands[id].shape().index()]++;
      rows[name].untimed_launches++;
    }
  }
  for (size_t name = 0; name < rows.size(); name++) {
    KernelStatistics& row = rows[name];
    row.name = model.kernel_names[name];
    row.timed_launches = samples[name].size();
    if (model.run.is_window && !row.untimed_launches)
      row.device.total = std::accumulate(samples[name].begin(), samples[name].end(), Duration());
    else
      row.device = spread_of(samples[name]);
    if (model.run.is_window) row.runs = std::move(samples[name]);
    row.estimated_total = row.device.total;
    statistics.launches += row.launches;
    statistics.timed_launches += row.timed_launches;
  }
  if (std::ranges::any_of(rows, &KernelStatistics::untimed_launches))
    estimate_untimed(model, clocks, untimed, rows);
  std::erase_if(rows,
                [](const KernelStatistics& row) { return !row.launches && !row.timed_launches; });
  statistics.kernels = std::move(rows);
}

Duration estimate_overhead(const model::Model& model, uint64_t calls) {
  double call_ns = 0, timing_ns = 0;
  for (const model::Process& process : model.processes) {
    call_ns = std::max(call_ns, process.call_cost_ns);
    timing_ns = std::max(timing_ns, process.timing_cost_ns);
  }
  uint64_t timed = 0;
  for (const model::Command& command : model.commands)
    timed += command.stamps && model.covers(command.call);
  const double ns = call_ns * static_cast<double>(calls) + timing_ns * static_cast<double>(timed);
  Duration overhead(static_cast<int64_t>(std::min(ns, 1e18)));
  for (const model::OwnWork& work : model.own_work)
    if (model.run.covers(work.end)) overhead += work.end - work.begin;
  return overhead;
}

}  // namespace

Spread spread_of(std::vector<Duration>& samples) {
  if (samples.empty()) return {};
  const auto ranked = [&](size_t rank) {
    const auto nth = samples.begin() + static_cast<ptrdiff_t>(rank);
    std::nth_element(samples.begin(), nth, samples.end());
    return *nth;
  };
  const auto [min, max] = std::minmax_element(samples.begin(), samples.end());
  Spread spread{std::accumulate(samples.begin(), samples.end(), Duration()), *min, {}, {}, *max};
  spread.median = ranked(samples.size() / 2);
  spread.p99 = ranked((samples.size() * 99 + 99) / 100 - 1);
  return spread;
}

uint64_t Statistics::call_count() const {
  uint64_t count = 0;
  for (const CallStatistics& row : calls) count += row.count;
  return count;
}

void sort_statistics(Statistics& statistics) {
  std::ranges::stable_sort(statistics.calls, std::greater(), &CallStatistics::total);
  std::ranges::stable_sort(statistics.kernels, [](const auto& a, const auto& b) {
    return std::tie(a.estimated_total, a.launches) > std::tie(b.estimated_total, b.launches);
  });
}

Statistics compute_statistics(const model::Model& model, std::span<const ClockCheck> clocks) {
  Statistics statistics;
  count_calls(model, statistics);
  count_kernels(model, clocks, statistics);
  statistics.overhead = estimate_overhead(model, statistics.call_count());
  sort_statistics(statistics);
  return statistics;
}

}  // namespace clwhy::diagnose
