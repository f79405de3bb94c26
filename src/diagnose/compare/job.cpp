#include "diagnose/compare/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "diagnose/accounting/graph.hpp"
#include "diagnose/what_if/savings.hpp"

namespace clwhy::diagnose {
namespace {

using model::Duration;

// Each trace's times are bounded, but the number of ranks is not. A sum stops at 146 years.
void add_share(Duration& sum, Duration share) { sum += std::min(share, Duration::max() / 2 - sum); }

constexpr size_t quantiles_per_rank = 200;

Rank rank_of(const model::Model& model, const Diagnosis& diagnosis) {
  const model::Run& run = model.run;
  Rank rank{run.path,
            run.fact("host"),
            {},
            run.how,
            run.code,
            run.missing,
            run.dropped_records,
            diagnosis.statistics.launches,
            run.wall()};
  const std::string number = run.fact("rank");
  if (uint64_t value = 0;
      std::from_chars(number.data(), number.data() + number.size(), value).ec == std::errc())
    rank.number = value;
  for (const KernelStatistics& kernel : diagnosis.statistics.kernels)
    rank.device_time += kernel.estimated_total;
  if (diagnosis.windows) rank.device_time += diagnosis.windows->transfer_time;
  for (const model::CommandId id : model.commands.ids())
    if (!diagnosis.windows && model::has_transfer(model.commands[id].kind))
      rank.device_time +=
          trusted_run_time(model, diagnosis.schedule.clocks, id).value_or(Duration());
  for (const CallStatistics& call : diagnosis.statistics.calls) rank.call_time += call.total;
  rank.parts = diagnosis.accounting.parts;
  return rank;
}

Imbalance imbalance_of(const std::vector<Duration>& by_rank) {
  const auto most = std::max_element(by_rank.begin(), by_rank.end());
  Imbalance imbalance{*std::min_element(by_rank.begin(), by_rank.end()),
                      {},
                      *most,
                      static_cast<size_t>(most - by_rank.begin())};
  double total = 0;
  for (const Duration time : by_rank) total += static_cast<double>(time.count());
  imbalance.mean = Duration(static_cast<int64_t>(total / static_cast<double>(by_rank.size())));
  return imbalance;
}

// As spread_of() ranks them, among values that each stand for `second` launches.
void find_quantiles(std::vector<std::pair<Duration, double>>& weighted, KernelStatistics& kernel) {
  std::sort(weighted.begin(), weighted.end());
  const auto ranked = [&](uint64_t rank) {
    double passed = 0;
    for (const auto& [value, launches] : weighted)
      if ((passed += launches) > static_cast<double>(rank) + 0.5) return value;
    return kernel.device.max;
  };
  kernel.device.median = ranked(kernel.timed_launches / 2);
  kernel.device.p99 = ranked((kernel.timed_launches * 99 + 99) / 100 - 1);
}

}  // namespace

void Job::add_kernels(size_t position, const model::Model& model, const Statistics& statistics) {
  std::map<std::string_view, Samples> samples;
  std::vector<Samples*> by_name;
  for (const std::string& name : model.kernel_names) by_name.push_back(&samples[name]);
  for (const model::CommandId id : model.commands.ids())
    if (const auto time = model.run_time(id);
        time && model.commands[id].kind == model::CommandKind::launch)
      by_name[model.function_of(id)->name_index]->add(*time);
  for (const KernelStatistics& kernel : statistics.kernels) {
    KernelShare& share = kernels_[kernel.name][position] = {kernel};
    const std::vector<Duration> sorted =
        kernel.runs.empty() ? samples[kernel.name].sorted() : kernel.runs;
    const size_t kept = std::min(sorted.size(), quantiles_per_rank);
    for (size_t i = 0; i < kept; i++)
      share.quantiles.push_back(sorted[(2 * i + 1) * sorted.size() / (2 * kept)]);
  }
}

void Job::add(size_t position, const model::Model& model, const Diagnosis& diagnosis,
              const std::function<std::string(const Finding&)>& detail) {
  ranks_[position] = rank_of(model, diagnosis);
  add_share(overhead_, diagnosis.statistics.overhead);
  for (const CallStatistics& call : diagnosis.statistics.calls) {
    CallStatistics& all = calls_[call.api];
    all.api = call.api;
    all.count += call.count;
    all.failed += call.failed;
    add_share(all.total, call.total);
    all.max = std::max(all.max, call.max);
  }
  add_kernels(position, model, diagnosis.statistics);

  // A rule may give several findings at one place, for different kernels or causes. Those of one
  // rank stay apart.
  std::map<std::string, unsigned> seen;
  for (const Finding& finding : diagnosis.findings) {
    PlacedFinding placed = place_finding(model, finding);
    std::string key = fmt::format("{}\n{}\n{}\n{}", finding.rule, placed.call, placed.site,
                                  placed.frame.function);
    if (finding.kernels.size() == 1 && (!placed.frame.line || finding.kernel_site))
      key += '\n' + finding.kernels[0];
    if (finding.kernel_site) key += '\n' + describe_site(*finding.kernel_site);
    Folded& folded = findings_[key + '\n' + std::to_string(seen[key]++)];
    const auto weight =
        std::tuple(finding.severity, !finding.minor, finding.cost, -static_cast<int64_t>(position));
    if (folded.merged.ranks.empty() || weight > folded.weight) {
      folded.weight = weight;
      folded.merged.placed = std::move(placed);
      folded.merged.worst = position;
      folded.merged.detail = detail(finding);
    }
    folded.merged.ranks.push_back(position);
    folded.count += finding.count;
    add_share(folded.cost, finding.cost);
    folded.saving = std::max(folded.saving, finding.saving);
    folded.kernels.insert(finding.kernels.begin(), finding.kernels.end());
  }
}

void Job::merge_kernels(MergedJob& job, const std::map<size_t, size_t>& index_of) const {
  for (const auto& [name, shares] : kernels_) {
    KernelStatistics all{name};
    std::vector<std::pair<Duration, double>> weighted;
    std::vector<Duration> by_rank(job.ranks.size());
    for (const auto& [position, share] : shares) {
      const KernelStatistics& own = share.statistics;
      if (own.timed_launches)
        all.device.min =
            all.timed_launches ? std::min(all.device.min, own.device.min) : own.device.min;
      all.launches += own.launches;
      all.timed_launches += own.timed_launches;
      by_rank[index_of.at(position)] = own.estimated_total;
      add_share(all.estimated_total, own.estimated_total);
      add_share(all.device.total, own.device.total);
      all.device.max = std::max(all.device.max, own.device.max);
      for (const Duration value : share.quantiles)
        weighted.emplace_back(value, 1.0 * own.timed_launches / share.quantiles.size());
    }
    if (all.timed_launches) find_quantiles(weighted, all);
    job.kernels[name] = imbalance_of(by_rank);
    job.statistics.launches += all.launches;
    job.statistics.timed_launches += all.timed_launches;
    job.statistics.kernels.push_back(std::move(all));
  }
  std::stable_sort(job.statistics.kernels.begin(), job.statistics.kernels.end(),
                   [](auto& a, auto& b) { return a.estimated_total > b.estimated_total; });
}

void Job::merge_findings(MergedJob& job, const std::map<size_t, size_t>& index_of) const {
  for (const auto& [key, folded] : findings_) {
    MergedFinding& merged = job.findings.emplace_back(folded.merged);
    merged.worst = index_of.at(merged.worst);
    for (size_t& rank : merged.ranks) rank = index_of.at(rank);
    std::sort(merged.ranks.begin(), merged.ranks.end());
    Finding& finding = merged.placed.finding;
    finding.count = folded.count;
    finding.cost = folded.cost;
    finding.saving = folded.saving;
    for (const std::string& kernel : folded.kernels)
      if (!std::count(finding.kernels.begin(), finding.kernels.end(), kernel))
        finding.kernels.push_back(kernel);
  }

  std::stable_sort(job.findings.begin(), job.findings.end(), [](auto& a, auto& b) {
    return ranks_before(a.placed.finding, b.placed.finding);
  });
}

MergedJob Job::finish() const {
  MergedJob job;
  std::set<std::pair<uint64_t, size_t>> order;
  for (const auto& [position, rank] : ranks_)
    order.emplace(rank.number.value_or(UINT64_MAX), position);
  std::map<size_t, size_t> index_of;
  for (const auto& [number, position] : order) {
    index_of[position] = job.ranks.size();
    job.ranks.push_back(ranks_.at(position));
  }
  for (const auto& [api, call] : calls_) job.statistics.calls.push_back(call);
  std::stable_sort(job.statistics.calls.begin(), job.statistics.calls.end(),
                   [](auto& a, auto& b) { return a.total > b.total; });
  job.statistics.overhead = overhead_;
  merge_kernels(job, index_of);
  merge_findings(job, index_of);

  const auto across_ranks = [&](Duration Rank::*figure) {
    std::vector<Duration> by_rank;
    by_rank.reserve(job.ranks.size());
    for (const Rank& rank : job.ranks) by_rank.push_back(rank.*figure);
    return imbalance_of(by_rank);
  };
  job.wall = across_ranks(&Rank::wall);
  job.device_time = across_ranks(&Rank::device_time);
  job.call_time = across_ranks(&Rank::call_time);
  job.slowest_by_device =
      2 * (job.device_time.max - job.device_time.mean) > job.wall.max - job.wall.mean;
  job.slowest = (job.slowest_by_device ? job.device_time : job.wall).most;
  return job;
}

}  // namespace clwhy::diagnose
