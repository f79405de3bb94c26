#include "diagnose/compare/digest.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "diagnose/compare/core_shares.hpp"
#include "model/describe.hpp"

namespace clwhy::diagnose {
namespace {

using model::CommandId;
using model::Model;

// The drifts are what bench/diff shows on virtual machines, whose cores change speed with what
// their neighbours do.
constexpr Conditions noise_on_device{0.5, 0.02, 0.03, true};
constexpr Conditions noise_on_known_cores{0.5, 0.08, 0.1, true};
constexpr Conditions noise_computing{0.05, 0.08, 0.25};
constexpr Conditions noise_copying{0.05, 0.2, 0.3};  // other programs share the memory too
constexpr Conditions noise_waiting{0.5, 0.2, 0.3};
constexpr Conditions noise_in_driver{0.5, 0.4, 0.4};
constexpr Conditions noise_loading{0.5, 0.5, 0.5};  // files, cached or not
// The recorder reads no counters after a shorter call.
constexpr model::Duration too_short_to_know = std::chrono::microseconds(100);

// The fewer the events, the likelier that none had a core to itself.
Conditions under_load(Conditions conditions, double slowdown, uint64_t events) {
  conditions.slowdown = std::pow(slowdown, 2 / std::sqrt(std::max<uint64_t>(events, 1)));
  return conditions;
}

// From the time that threads spent ready to run, but without a core, during slow calls.
double slowdown_of(const Model& model) {
  model::Duration running = std::chrono::milliseconds(20), waiting{};
  for (const model::Evidence& evidence : model.evidence) {
    // A thread that enqueues or waits competes with a CPU device's own workers.
    const model::Action action = model.calls[evidence.call].action();
    if (!evidence.cpu || !evidence.run_queue || trace::enqueues(action) ||
        action == model::Action::wait || action == model::Action::flush)
      continue;
    running += *evidence.cpu;
    waiting += *evidence.run_queue;
  }
  return 1 +
         std::max(0.0, static_cast<double>(waiting.count()) / static_cast<double>(running.count()));
}

struct CommandGroup {
  CommandId first;
  uint64_t count = 0;
  Samples runs;
  Samples on_all_cores;     // as if they had been, for the launches on a CPU of which that is known
  model::Duration known{};  // the real time of those whose share of the cores was measured

  bool knows_cores() const { return known.count() && known * 4 >= runs.total; }
  const Samples& judged() const { return knows_cores() ? on_all_cores : runs; }
};

// Launches of one shape, or transfers of one kind and size.
uint64_t group_key(const Model& model, CommandId id) {
  const model::Command& command = model.commands[id];
  const auto transfer = model.transfer_of(id);
  return (transfer ? transfer->bytes() : command.shape().index()) << 8 |
         static_cast<uint8_t>(command.kind);
}

Conditions conditions_of(const Model& model, const CommandGroup& group, double slowdown) {
  const model::ShapeId shape = model.commands[group.first].shape();
  if (!shape) return under_load(noise_copying, slowdown, group.runs.count);
  const unsigned cores = usable_cores(model, shape);
  if (!cores) return noise_on_device;
  Conditions conditions = noise_on_known_cores;
  if (!group.knows_cores()) {
    conditions = under_load(noise_computing, slowdown, group.runs.count);
    if (cores > 1) conditions.slowdown *= cores / (cores - 1.0);  // it may have lacked one
  }
  // Waking the workers and warming their caches varies by tens of microseconds a launch.
  const Samples& runs = group.judged();
  const double waking = std::min(
      0.15, 25e3 * static_cast<double>(runs.count) / std::max<double>(1, runs.total.count()));
  // Code that feels a core's changing speed shows it within a run, and may get a slow core
  // throughout.
  const double least = group.knows_cores() ? std::min(0.3, 1.5 * unsteadiness(runs)) : 0;
  conditions.drift = std::max(conditions.drift + waking, least);
  conditions.total_drift = std::max(conditions.total_drift + waking, least);
  return conditions;
}

double items_or_bytes(const Model& model, CommandId id) {
  if (const auto transfer = model.transfer_of(id)) return static_cast<double>(transfer->bytes());
  const opencl::WorkSize& size = model.shapes[model.commands[id].shape()].size;
  double items = 1;
  for (unsigned axis = 0; axis < std::min<unsigned>(size.dimensions, 3); axis++)
    items *= static_cast<double>(size.global[axis]);
  return items;
}

std::unordered_map<uint64_t, CommandGroup> group_commands(const Model& model,
                                                          const Schedule& schedule) {
  const std::vector<float> shares = core_shares(model, schedule);
  std::unordered_map<uint64_t, CommandGroup> groups;
  for (const CommandId id : model.commands.ids()) {
    const model::Command& command = model.commands[id];
    if (command.kind == model::CommandKind::launch
            ? !command.shape()
            : !model::has_transfer(command.kind) || !model.transfer_of(id))
      continue;
    CommandGroup& group = groups[group_key(model, id)];
    if (!group.count++) group.first = id;
    if (!schedule.measured(id)) continue;
    const model::Duration run = model.run_time(id).value_or(model::Duration());
    const double share = shares[id.index()];
    group.runs.add(run);
    if (share > 0) {
      group.on_all_cores.add(
          model::Duration(std::llround(static_cast<double>(run.count()) * share)));
      group.known += run;
    } else if (run < too_short_to_know) {
      group.on_all_cores.add(run);
    }
  }
  return groups;
}

void measure_commands(const Model& model, const Diagnosis& diagnosis, Digest& digest) {
  std::map<std::string_view, const KernelStatistics*> by_name;
  for (const KernelStatistics& kernel : diagnosis.statistics.kernels)
    by_name[kernel.name] = &kernel;
  for (auto& [key, group] : group_commands(model, diagnosis.schedule)) {
    const model::Function* function = model.function_of(group.first);
    const KernelStatistics* kernel = function ? by_name[function->name] : nullptr;
    if (!group.runs.count && kernel && kernel->timed_launches)
      group.runs.add(kernel->device.median);
    Measure measure =
        measure_of(group.judged(), group.count, conditions_of(model, group, digest.slowdown));
    if (group.knows_cores())
      measure.lacked_cores = std::max(group.known - group.on_all_cores.total, model::Duration());
    measure.work = items_or_bytes(model, group.first) * static_cast<double>(group.count);
    (function ? digest.kernels[function->name] : digest.transfers).add(measure);
  }
  for (const KernelStatistics& kernel : diagnosis.statistics.kernels)
    digest.kernels[kernel.name].elapsed = kernel.estimated_total;
}

void measure_calls(const Model& model, Digest& digest) {
  std::unordered_map<uint64_t, Samples> places;
  for (const model::Call& call : model.calls)
    places[uint64_t{model.sites[call.site].place.index()} << 16 | static_cast<uint16_t>(call.api)]
        .add(call.duration());
  for (const auto& [key, samples] : places) {
    const auto api = static_cast<model::Api>(key & 0xffff);
    const uint64_t count = samples.count;
    if (trace::action_of(api) == model::Action::wait)
      digest.waits.add(
          measure_of(samples, count, under_load(noise_waiting, digest.slowdown, count)));
    // A line's typical call may be one that had nothing to do, which says nothing of the rest.
    Measure calls = measure_of(samples, count, under_load(noise_in_driver, digest.slowdown, 1));
    calls.steady = calls.total;
    digest.calls[api].add(calls);
  }
}

// The code between two lines of the program is the same each time.
void measure_host(const Model& model, Digest& digest) {
  struct Last {
    model::Time returned;
    uint64_t place;
  };
  std::vector<std::optional<Last>> threads(model.threads.size());
  std::unordered_map<uint64_t, Samples> gaps;
  model::Time latest;
  for (const model::Call& call : model.calls) {
    const uint64_t place = model.sites[call.site].place.index();
    std::optional<Last>& last = threads[call.thread.index()];
    if (last)
      gaps[last->place << 32 | place].add(std::max(call.begin - last->returned, model::Duration()));
    last = {std::max(last ? last->returned : call.end, call.end), place};
    latest = std::max(latest, call.end);
  }
  for (const auto& [places, gap] : gaps)
    digest.host.add(
        measure_of(gap, gap.count, under_load(noise_computing, digest.slowdown, gap.count)));
  const model::Time first = model.calls.empty() ? model::Time() : model.calls.begin()->begin;
  Samples ends;
  ends.add(first.time_since_epoch() + std::max(model.run.end - latest, model::Duration()));
  digest.ends = measure_of(ends, 1, under_load(noise_loading, digest.slowdown, 1));
}

}  // namespace

PlacedFinding place_finding(const Model& model, const Finding& finding) {
  PlacedFinding placed{finding};
  placed.finding.occurrences = std::vector<Occurrence>();
  if (!finding.call) return placed;
  const model::Call& call = model.calls[finding.call];
  placed.call = call.name();
  placed.frame = model.sites[call.site].shown;
  placed.site = describe_site(model, finding.call);
  return placed;
}

Digest digest_of(const Model& model, const Diagnosis& diagnosis) {
  Digest digest{model.run, diagnosis.accounting.parts, slowdown_of(model)};
  measure_commands(model, diagnosis, digest);
  measure_calls(model, digest);
  measure_host(model, digest);
  for (const Finding& finding : diagnosis.findings)
    digest.findings.push_back(place_finding(model, finding));
  return digest;
}

}  // namespace clwhy::diagnose
