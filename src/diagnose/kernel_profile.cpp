#include "diagnose/kernel_profile.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "diagnose/profile/launches.hpp"
#include "model/describe.hpp"
#include "opencl/cl.hpp"

namespace clwhy::diagnose {
namespace profile {
namespace {

// Medians of stages come from at most this many launches of a shape, evenly spaced.
constexpr size_t most_sampled = 20'000;

std::vector<Duration> runs_of(const Graph& graph, std::span<const CommandId> launches) {
  std::vector<Duration> runs;
  for (const CommandId id : launches)
    if (const auto run = graph.run_time(id)) runs.push_back(*run);
  return runs;
}

std::vector<CommandId> steady_sample(const Graph& graph, const std::vector<CommandId>& all) {
  std::vector<CommandId> later;
  std::copy_if(all.begin() + 1, all.end(), std::back_inserter(later),
               [&](CommandId id) { return graph.schedule.measured(id); });
  if (later.empty() && (all.size() == 1 || graph.schedule.measured(all.front())))
    return {all.front()};
  if (later.empty()) later.assign(all.begin() + 1, all.end());
  const size_t stride = later.size() / most_sampled + 1;
  std::vector<CommandId> sample;
  for (size_t i = 0; i < later.size(); i += stride) sample.push_back(later[i]);
  return sample;
}

ShapeProfile profile_shape(const Graph& graph, const std::vector<CommandId>& launches) {
  const Model& model = graph.model;
  const ShapeId id = model.commands[launches.front()].shape();
  const Shape& shape = model.shapes[id];
  std::vector<Duration> runs = runs_of(graph, launches);
  ShapeProfile row{id, launches.size(), runs.size(), spread_of(runs)};
  row.offsets_vary = std::any_of(launches.begin(), launches.end(), [&](CommandId each) {
    return model.shapes[model.commands[each].shape()].size.offset != shape.size.offset;
  });
  if (shape.size.local) {
    opencl::Sizes groups{};
    for (size_t i = 0; i < groups.size(); i++)
      groups[i] =
          opencl::divide_up(shape.size.global[i], std::max<uint64_t>((*shape.size.local)[i], 1));
    row.work_groups = opencl::product(groups, shape.size.dimensions);
  }
  if (!shape.device) return row;
  const auto kernel_value = [&](uint32_t name) {
    const Properties::Value* value = model.work_group_value(shape.function, shape.device, name);
    return value ? value->number : 0;
  };
  row.compute_units = model.device(shape.device).properties.number(CL_DEVICE_MAX_COMPUTE_UNITS);
  row.private_bytes = kernel_value(CL_KERNEL_PRIVATE_MEM_SIZE);
  row.local_bytes = kernel_value(CL_KERNEL_LOCAL_MEM_SIZE);
  for (const Argument& argument : model.arguments_of(launches.front()))
    if (argument.form == Argument::Form::local) row.local_bytes += argument.size;
  return row;
}

// Launches share a row whatever their offsets, also if the same code was built anew between them.
using ShapeKey = std::tuple<opencl::Sizes, std::optional<opencl::Sizes>, ObjectId,
                            std::vector<BlobId>, std::string>;

ShapeKey shape_key(const Model& model, ShapeId id) {
  const Shape& shape = model.shapes[id];
  const ObjectId made_from = model.functions[shape.function].program;
  const Program none, &program = made_from ? model.program(made_from) : none;
  return {shape.size.global, shape.size.local, shape.device, program.code,
          model.functions[shape.function].options};
}

void split_by_shape(Launches& launches, KernelProfile& profile) {
  const Graph& graph = launches.graph;
  std::unordered_map<ShapeId, size_t> index;
  std::map<ShapeKey, size_t> rows;
  std::vector<std::pair<Duration, std::vector<CommandId>>> groups;
  for (const CommandId id : launches.all) {
    const auto [entry, is_new] = index.try_emplace(graph.model.commands[id].shape());
    if (is_new)
      entry->second =
          rows.try_emplace(shape_key(graph.model, entry->first), rows.size()).first->second;
    groups.resize(rows.size());
    groups[entry->second].first += graph.schedule[id].run();
    groups[entry->second].second.push_back(id);
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  for (auto& group : groups) {
    profile.shapes.push_back(profile_shape(graph, group.second));
    profile.timed_launches += profile.shapes.back().timed_launches;
    std::vector<CommandId> steady = steady_sample(graph, group.second);
    launches.shapes.push_back({std::move(group.second), std::move(steady)});
  }
}

Waterfall median_waterfall(const Launches& launches, const std::vector<CommandId>& sample) {
  std::vector<Waterfall> each;
  each.reserve(sample.size());
  for (const CommandId id : sample) each.push_back(waterfall_of(launches, id));
  std::vector<Duration> values(each.size());
  const auto median = [&](auto pick) {
    std::transform(each.begin(), each.end(), values.begin(), pick);
    return spread_of(values).median;
  };
  Waterfall typical;
  for (size_t stage = 0; stage < stage_count; stage++)
    typical.stages[stage] = median([&](const Waterfall& one) { return one.stages[stage]; });
  for (const auto cause : {&Waterfall::before_queued, &Waterfall::behind_others,
                           &Waterfall::unflushed, &Waterfall::compiling, &Waterfall::driver})
    typical.*cause = median([&](const Waterfall& one) { return one.*cause; });
  return typical;
}

void add_waterfalls(const Launches& launches, KernelProfile& profile) {
  const Graph& graph = launches.graph;
  if (graph.schedule.measured(launches.all.front()))
    profile.first = waterfall_of(launches, launches.all.front());
  const ShapeLaunches& main = launches.shapes.front();
  if (!graph.schedule.measured(main.steady.front())) return;
  const bool only_first = main.steady.front() == main.all.front();
  std::vector<Duration> runs = runs_of(graph, std::span(main.all).subspan(only_first ? 0 : 1));
  profile.steady_launches = runs.size();
  profile.steady_run = spread_of(runs);
  const auto is_shared = [&](CommandId id) { return launches.sharing.shared(id); };
  profile.shared_device =
      std::ranges::count_if(main.steady, is_shared) * 2 >= std::ssize(main.steady);
  if (!only_first) profile.steady = median_waterfall(launches, main.steady);
}

// Bins of equal width, or of equal ratio where the runs differ severalfold.
std::vector<HistogramBin> histogram_of(const std::vector<Duration>& runs) {
  if (runs.empty()) return {};
  const auto [shortest, longest] = std::minmax_element(runs.begin(), runs.end());
  const auto low = static_cast<double>(std::max(*shortest, 1ns).count());
  const auto high = static_cast<double>(longest->count());
  const size_t count =
      std::clamp<size_t>(std::min<size_t>(static_cast<size_t>(std::sqrt(runs.size())) + 1,
                                          (*longest - *shortest).count()),
                         1, 10);
  std::vector<HistogramBin> bins;
  for (size_t i = 1; i <= count; i++) {
    const double share = static_cast<double>(i) / static_cast<double>(count);
    const double edge =
        high > 4 * low ? low * std::pow(high / low, share) : low + (high - low) * share;
    const Duration from = bins.empty() ? *shortest : bins.back().to;
    const Duration to =
        i == count ? *longest : std::clamp(Duration(std::llround(edge)), from, *longest);
    if (to > from || bins.empty()) bins.push_back({from, to});
  }
  for (const Duration run : runs)
    std::partition_point(bins.begin(), bins.end() - 1, [&](const HistogramBin& bin) {
      return bin.to <= run;
    })->count++;
  return bins;
}

KernelProfile profile_kernel(Launches launches, const Diagnosis& diagnosis,
                             std::vector<Feed> feeds) {
  const Graph& graph = launches.graph;
  KernelProfile profile;
  profile.name = graph.model.function_of(launches.all.front())->name;
  profile.launches = launches.all.size();
  profile.feeds = std::move(feeds);
  split_by_shape(launches, profile);
  add_waterfalls(launches, profile);
  profile.histogram = histogram_of(runs_of(graph, launches.all));
  find_outliers(launches, profile);
  list_intervals(launches, profile);
  check_against_host(launches, profile);
  profile.verdict = verdict_of(launches, diagnosis.findings, profile);
  return profile;
}

}  // namespace

std::optional<Duration> round_trip(const Model& model, CommandId id) {
  const CallId seen = model.commands[id].completed_by;
  if (!seen) return std::nullopt;
  return model.calls[seen].end - model.call_of(id).begin;
}

Waterfall waterfall_of(const Launches& launches, CommandId id) {
  const Graph& graph = launches.graph;
  const Model& model = graph.model;
  const Stamps& raw = model.stamps[model.commands[id].stamps];
  const Times times = model.times(id).value_or(Times{.stages_known = false});
  const CallId seen = model.commands[id].completed_by;
  Waterfall waterfall;
  waterfall.stages = {
      model.call_of(id).duration(),
      times.stages_known ? Duration(raw.submit - raw.queued) : times.submit - times.queued,
      times.stages_known ? Duration(raw.start - raw.submit) : times.start - times.submit,
      times.run(), seen ? std::max(model.calls[seen].end - times.end, 0ns) : 0ns};
  waterfall.before_queued =
      std::clamp(times.queued - model.call_of(id).begin, 0ns, waterfall[Stage::enqueue]);
  // The causes share out the time from QUEUED to START, the last cause first.
  Duration left = waterfall[Stage::queued_to_submit] + waterfall[Stage::submit_to_start];
  const auto take = [&](Duration wanted) {
    const Duration taken = std::clamp(wanted, 0ns, left);
    left -= taken;
    return taken;
  };
  const Readiness unheld = graph.readiness_if_flushed(id);
  waterfall.compiling = take(launches.labels.compiling(id));
  waterfall.driver = take(graph.delay(id) - waterfall.compiling);
  waterfall.unflushed = take(graph.readiness(id).time - unheld.time);
  (unheld.command ? waterfall.behind_others : waterfall.driver) += left;
  return waterfall;
}

}  // namespace profile

std::string_view key_of(Stage stage) {
  static constexpr std::string_view keys[stage_count] = {"enqueue", "queued_to_submit",
                                                         "submit_to_start", "run", "noticed"};
  return keys[static_cast<size_t>(stage)];
}

std::string_view label_of(Stage stage) {
  static constexpr std::string_view labels[stage_count] = {
      "enqueue call", "queued to submit", "submit to start", "run", "until the host noticed"};
  return labels[static_cast<size_t>(stage)];
}

std::string_view kind_name(const Feed& feed) {
  return feed.kind == model::CommandKind::other ? "create" : model::kind_name(feed.kind);
}

std::vector<KernelProfile> profile_kernels(const model::Model& model, const Diagnosis& diagnosis,
                                           std::string_view only) {
  std::unordered_map<std::string_view, uint32_t> wanted;
  std::vector<bool> is_wanted(model.kernel_names.size());
  for (uint32_t name = 0; name < model.kernel_names.size(); name++)
    if (only.empty() || model.kernel_names[name] == only) {
      wanted.emplace(model.kernel_names[name], name);
      is_wanted[name] = true;
    }
  std::vector<std::vector<model::CommandId>> launches(model.kernel_names.size());
  for (const model::CommandId id : model.commands.ids()) {
    if (model.commands[id].kind != model::CommandKind::launch) continue;
    const model::Function* function = model.function_of(id);
    if (function && is_wanted[function->name_index]) launches[function->name_index].push_back(id);
  }

  const Graph graph(model, diagnosis.schedule);
  const Labels labels(model, diagnosis.findings);
  const profile::Sharing sharing(graph);
  std::vector<std::vector<Feed>> feeds = profile::find_feeds(graph);
  std::vector<KernelProfile> profiles;
  for (const KernelStatistics& kernel : diagnosis.statistics.kernels)
    if (const auto name = wanted.find(kernel.name);
        name != wanted.end() && !launches[name->second].empty())
      profiles.push_back(profile::profile_kernel({graph, labels, sharing, launches[name->second]},
                                                 diagnosis, std::move(feeds[name->second])));
  return profiles;
}

}  // namespace clwhy::diagnose
