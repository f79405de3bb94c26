#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/waste/waste.hpp"
#include "diagnose/what_if/changes.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::waste {

const Rule sync_per_launch{
    .id = "sync-per-launch",
    .symptom = "The host waits after every short launch",
    .background =
        "Each wait costs a round trip: the host must notice the end, and the device must be woken "
        "for the next launch. That takes 5 to 50 µs, often more than a small kernel runs. An "
        "in-order queue already runs its commands one after another, so you need a wait only "
        "before the host uses a result.",
    .fix = "Wait once, after the last launch.",
    .limits =
        "If each round also moves a few bytes or reads the launch's times, the host may need the "
        "wait, so the finding is only a note. Kernels on shared memory that the host reads "
        "directly are left alone.",
    .example = "example-performance sync-per-launch",
    .remedy = Remedy::batch,
    .pattern = true,
    .waste = true,
    .min_count = 50};

namespace {

// A round is short if it runs for the first time, or for up to the second and so many round trips.
constexpr Duration short_round = 100us, longest_round = 1ms;
constexpr int max_trips_per_round = 4;
// A longer delay is compiling or a loaded machine, which batching does not cure.
constexpr Duration max_launch_delay = 1ms;
constexpr size_t quick_enqueue_rank = 100;  // the quickest of so many
constexpr int most_launches = 4, most_exchanges = 4;

// The few commands that one wait saw complete.
struct Round {
  CallId wait;
  CommandId first, last;  // launches
  Duration run{};
  CommandId exchange;  // a small read or write
  int exchanges = 0;
};

bool host_sees_memory_directly(const Model& model, CommandId launch) {
  const auto arguments = model.arguments_of(launch);
  return std::any_of(arguments.begin(), arguments.end(), [&](const Argument& argument) {
    return argument.form == Argument::Form::pointer &&
           (!argument.object || model.memory(argument.object).form != Memory::Form::usm_device);
  });
}

// Empty if the wait covered much work, or results that the host may have seen in place.
std::optional<Round> round_of(const Graph& graph, const Wait& wait) {
  const Model& model = graph.model;
  CommandId latest;
  for (const CommandId id : model.waited[wait.commands]) {
    if (!id || model.commands[id].completed_by != wait.call) continue;
    // Only on one in-order queue does the latest command lead back to all the others.
    const ObjectId queue = model.commands[id].queue;
    if (!queue ||
        (latest && (queue != model.commands[latest].queue || model.queue(queue).out_of_order)))
      return std::nullopt;
    if (!latest || id > latest) latest = id;
  }
  Round round{wait.call};
  int launches = 0;
  for (CommandId id = latest; id && model.commands[id].completed_by == wait.call;
       id = model.commands[id].previous) {
    const CommandKind kind = model.commands[id].kind;
    if (kind == CommandKind::read || kind == CommandKind::write) {
      if (!is_small_transfer(model, id) || ++round.exchanges > most_exchanges) return std::nullopt;
      round.exchange = id;
      continue;
    }
    if (kind > CommandKind::fill || ++launches > most_launches) return std::nullopt;
    round.run += graph.schedule[id].run();
    if (kind != CommandKind::launch) continue;
    if (host_sees_memory_directly(model, id)) return std::nullopt;
    round.first = id;
    if (!round.last) round.last = id;
  }
  return round;
}

void advise_on_exchange(const Model& model, Finding& finding, CommandId exchange) {
  finding.severity = Severity::note;
  finding.confidence = Confidence::possible;
  finding.explanation += fmt::format(" Each round also has a small transfer, such as {} ({}).",
                                     describe_command(model, exchange),
                                     describe_site(model, model.commands[exchange].call));
  finding.remedy =
      model.commands[exchange].kind == CommandKind::read
          ? "keep each round's result on the device and read them all at the end, or test for the "
            "end of the loop only every so many launches."
          : "pass the values as kernel arguments, or upload those of all rounds at once.";
  finding.gain = "That is if no launch depends on what the host makes of the one before.";
}

// An enqueue that must wake a CPU's workers is slow. Without the waits, all are like the quickest.
void shorten_enqueues(const Model& model, Finding& finding) {
  std::vector<Duration> times;
  times.reserve(finding.occurrences.size());
  for (const Occurrence& each : finding.occurrences)
    times.push_back(model.call_of(each.other).duration());
  const auto quick = times.begin() + static_cast<ptrdiff_t>(times.size() / quick_enqueue_rank);
  std::nth_element(times.begin(), quick, times.end());
  for (const Occurrence& each : finding.occurrences)
    if (const Duration extra = model.call_of(each.other).duration() - *quick; extra > 0ns)
      finding.side_effects.push_back(
          {model.commands[each.other].call, {}, {}, extra, Change::call_shorter});
}

void describe_syncs(const Graph& graph, Finding& finding, const Occurrence& worst,
                    CommandId exchange) {
  const Model& model = graph.model;
  const Command& launch = model.commands[worst.command];
  Duration runs{};
  for (const Occurrence& each : finding.occurrences) {
    runs += graph.schedule[each.command].run();
    stop_waits_between(model, each.call, model.commands[each.other].call, finding.side_effects);
  }
  if (const Device* device = model.device_of(worst.command); device && device->is_cpu)
    shorten_enqueues(model, finding);
  const Duration run = runs / finding.occurrences.size(), trip = finding.cost / finding.count;
  finding.confidence = Confidence::certain;
  finding.headline = fmt::format("{} follows each of {} short launches",
                                 model.calls[worst.call].name(), count_in_words());
  finding.explanation = fmt::format(
      "On average a launch runs for {}, and the round trip through the host adds {}: {} in all.{}",
      text::duration(run), text::duration(trip), cost_in_words,
      exchange ? "" : " Nothing is read back in between.");
  finding.remedy = model.queue(launch.queue).out_of_order
                       ? "chain the launches by their events, and wait once, after the last."
                       : "wait once, after the last launch: the queue keeps them in order.";
  if (exchange) advise_on_exchange(model, finding, exchange);
  if (launch.stamps_read) {
    finding.severity = Severity::note;
    finding.remedy += " Keep the events, and read their times afterwards.";
  }
  constexpr uint8_t latency_stamps = 0b0011;
  finding.minor = launch.stamps_read & latency_stamps;
  finding.evidence = {{"mean_run_ns", run},
                      {"mean_round_trip_ns", trip},
                      {"transfers_between", static_cast<bool>(exchange)}};
}

void report_round(const Graph& graph, FindingGroups& groups, const Round& round, CommandId next) {
  const Model& model = graph.model;
  if (model.commands[round.last].queue != model.commands[next].queue) return;
  // The host is ahead of the device, if it had enqueued the next launch before it waited.
  if (model.commands[next].call < round.wait) return;
  const Call& call = model.calls[round.wait];
  const Time ended = std::clamp(graph.schedule[round.last].end, call.begin, call.end);
  const Duration launching = graph.schedule[next].start - model.call_of(next).begin;
  const Duration trip = call.end - ended + std::min<Duration>(launching, max_launch_delay);
  if (round.run > short_round &&
      (round.run > max_trips_per_round * trip || round.run > longest_round))
    return;
  groups.add(
      sync_per_launch, {round.wait, round.last, next, trip},
      [&graph, exchange = round.exchange](Finding& finding, const Occurrence& worst) {
        describe_syncs(graph, finding, worst, exchange);
      },
      static_cast<bool>(round.exchange));
}

}  // namespace

void find_syncs_per_launch(const Graph& graph, std::vector<Finding>& findings) {
  const Model& model = graph.model;
  FindingGroups groups(model);
  std::vector<Round> rounds(model.threads.size());  // each one's latest with a launch
  for (const Wait& wait : model.waits) {
    Round& latest = rounds[model.calls[wait.call].thread.index()];
    const std::optional<Round> round = round_of(graph, wait);
    if (round && !round->first) {
      if (!latest.exchange) latest.exchange = round->exchange;
      if ((latest.exchanges += round->exchanges) > most_exchanges) latest = {};
      continue;
    }
    if (round && latest.first) report_round(graph, groups, latest, round->first);
    latest = round.value_or(Round());
  }
  groups.finish(findings);
}

}  // namespace clwhy::diagnose::waste
