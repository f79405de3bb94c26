#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/waste/waste.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::waste {

const Rule sync_per_launch = {
    "sync-per-launch", "The host waits after every short launch",
    "Each wait costs a round trip: the host must notice the end, and the device must be woken for "
    "the next launch. That takes 5 to 50 µs, often more than a small kernel runs. An in-order "
    "queue already runs its commands one after another, so a wait is needed only before the host "
    "uses a result.\n\n"
    "The evidence is 20 or more waits at one place, each for a few short launches, with nothing "
    "read back before the next launch on the same queue. Loops that read QUEUED or SUBMIT are "
    "taken to measure that very latency, and are left alone."};

namespace {

constexpr uint64_t fewest_waits = 20;
constexpr uint8_t latency_stamps = 0b0011;

// The few commands that one wait saw complete.
struct Round {
  CallId wait;
  CommandId first, last;
  Duration run{};
};

bool host_sees_memory_directly(const Model& model, CommandId launch) {
  const auto arguments = model.arguments_of(launch);
  return std::any_of(arguments.begin(), arguments.end(), [&](const Argument& argument) {
    return argument.form == Argument::Form::pointer &&
           (!argument.object || model.memory(argument.object).form != Memory::Form::usm_device);
  });
}

// Empty unless the wait was for launches alone, whose results the host cannot have seen.
Round round_of(const Graph& graph, const Wait& wait) {
  constexpr int most_launches = 3;
  const Model& model = graph.model;
  if (wait.commands.size != 1 || model.calls[wait.call].has_command) return {};
  Round round{wait.call, {}, model.waited[wait.commands].front()};
  int launches = 0;
  for (CommandId id = round.last; id && model.commands[id].completed_by == wait.call;
       id = model.commands[id].previous) {
    const Command& command = model.commands[id];
    if (command.kind != CommandKind::launch || ++launches > most_launches ||
        command.stamps_read & latency_stamps || host_sees_memory_directly(model, id))
      return {};
    round.first = id;
    round.run += graph.schedule[id].run();
  }
  return round;
}

void describe_syncs(const Graph& graph, Finding& finding, const Occurrence& worst) {
  const Model& model = graph.model;
  const Command& launch = model.commands[worst.command];
  Duration runs{};
  for (const Occurrence& each : finding.occurrences) runs += graph.schedule[each.command].run();
  const Duration run = runs / finding.occurrences.size(), trip = finding.cost / finding.count;
  finding.confidence = Confidence::certain;
  finding.headline = fmt::format("{} follows each of {} short launches",
                                 model.calls[worst.call].name(), text::count(finding.count));
  finding.explanation = fmt::format(
      "On average a launch runs for {}, and the round trip through the host adds {}: {} in all. "
      "Nothing is read back in between.",
      text::duration(run), text::duration(trip), text::duration(finding.cost));
  finding.remedy = model.queue(launch.queue).out_of_order
                       ? "chain the launches by their events, and wait once, after the last."
                       : "wait once, after the last launch: the queue keeps them in order.";
  if (launch.stamps_read) {
    finding.severity = Severity::note;
    finding.remedy += " Keep the events, and read their times afterwards.";
  }
  finding.evidence = {{"mean_run_ns", run}, {"mean_round_trip_ns", trip}};
}

}  // namespace

void find_syncs_per_launch(const Graph& graph, std::vector<Finding>& findings) {
  const Model& model = graph.model;
  Folder folder(model);
  std::vector<Round> rounds(model.threads.size());
  for (const Wait& wait : model.waits) {
    Round& last = rounds[model.calls[wait.call].thread.index()];
    const Round earlier = std::exchange(last, round_of(graph, wait));
    if (!earlier.first || !last.first) continue;
    if (model.commands[earlier.last].queue != model.commands[last.first].queue) continue;
    const Call& call = model.calls[earlier.wait];
    // A longer delay is compiling or a loaded machine, which batching does not cure.
    const Duration trip = call.end -
                          std::clamp(graph.schedule[earlier.last].end, call.begin, call.end) +
                          std::min<Duration>(graph.delay(last.first), 1ms);
    if (earlier.run > 100us && (earlier.run > 4 * trip || earlier.run > 1ms)) continue;
    folder.add(sync_per_launch, {earlier.wait, earlier.last, {}, trip, Change::call_removed},
               [&graph](Finding& finding, const Occurrence& worst) {
                 describe_syncs(graph, finding, worst);
               });
  }
  folder.finish(findings);
  std::erase_if(findings, [](const Finding& finding) {
    return finding.rule == sync_per_launch.id && finding.count < fewest_waits;
  });
}

}  // namespace clwhy::diagnose::waste
