#include "diagnose/compare/digest.hpp"

#include <algorithm>
#include <unordered_map>

#include "model/describe.hpp"

namespace clwhy::diagnose {
namespace {

using model::CommandId;
using model::Model;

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
  Samples samples;
};

// Launches of one shape, or transfers of one kind and size.
uint64_t group_key(const Model& model, CommandId id) {
  const model::Command& command = model.commands[id];
  const model::Transfer* transfer = model.transfer_of(id);
  return (transfer ? transfer->bytes() : command.shape().index()) << 8 |
         static_cast<uint8_t>(command.kind);
}

void measure_commands(const Model& model, const Statistics& statistics, Digest& digest) {
  std::unordered_map<uint64_t, CommandGroup> groups;
  for (const CommandId id : model.commands.ids()) {
    const model::CommandKind kind = model.commands[id].kind;
    if (kind != model::CommandKind::launch && !model::has_transfer(kind)) continue;
    CommandGroup& group = groups[group_key(model, id)];
    if (!group.count++) group.first = id;
    if (const auto time = model.run_time(id)) group.samples.add(*time);
  }
  std::map<std::string_view, const KernelStatistics*> by_name;
  for (const KernelStatistics& kernel : statistics.kernels) by_name[kernel.name] = &kernel;
  for (auto& [key, group] : groups) {
    const model::Function* function = model.function_of(group.first);
    const KernelStatistics* kernel = function ? by_name[function->name] : nullptr;
    if (!group.samples.count && kernel && kernel->timed_launches)
      group.samples.add(kernel->device.median);
    const model::Device* device = model.device_of(group.first);
    // A transfer to or from a GPU is partly the processor's work.
    const Conditions conditions{!function || !device || device->is_cpu, digest.slowdown};
    (function ? digest.kernels[function->name] : digest.transfers)
        .add(measure_of(group.samples, group.count, conditions));
  }
}

void measure_calls(const Model& model, Digest& digest) {
  struct Place {
    Samples calls, gaps_before;
  };
  std::unordered_map<uint64_t, Place> places;
  std::unordered_map<model::ThreadId, model::Time> returned;
  model::Time latest;
  for (const model::Call& call : model.calls) {
    Place& place = places[uint64_t{model.sites[call.site].place.index()} << 16 |
                          static_cast<uint16_t>(call.api)];
    place.calls.add(call.duration());
    model::Time& before =
        returned.try_emplace(call.thread, returned.empty() ? model::Time() : call.begin)
            .first->second;
    place.gaps_before.add(std::max(call.begin - before, model::Duration()));
    before = std::max(before, call.end);
    latest = std::max(latest, call.end);
  }
  const Conditions conditions{true, digest.slowdown};
  for (const auto& [key, place] : places) {
    digest.calls[static_cast<model::Api>(key & 0xffff)].add(
        measure_of(place.calls, place.calls.count, conditions));
    digest.host.add(measure_of(place.gaps_before, place.calls.count, conditions));
  }
  Samples ending;
  ending.add(std::max(model.run.end - latest, model::Duration()));
  digest.host.add(measure_of(ending, 1, conditions));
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
  measure_commands(model, diagnosis.statistics, digest);
  measure_calls(model, digest);
  for (const Finding& finding : diagnosis.findings)
    digest.findings.push_back(place_finding(model, finding));
  return digest;
}

}  // namespace clwhy::diagnose
