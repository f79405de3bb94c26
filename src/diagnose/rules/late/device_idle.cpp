#include <fmt/core.h>

#include <algorithm>

#include "diagnose/accounting/idle.hpp"
#include "diagnose/accounting/labels.hpp"
#include "diagnose/rules/late/late.hpp"
#include "diagnose/what_if/changes.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::late {

static bool weigh_idle(Finding& finding, const Accounting& run);

const Rule device_idle{
    .id = "device-idle",
    .symptom = "The device had nothing to do while the host ran its own code",
    .background =
        "A program that waits for the device, works on the host and only then enqueues more uses "
        "one of the two at a time. If the host's work does not need the latest results, both can "
        "run at once. Each round then takes the longer of the two times in place of their sum.",
    .fix =
        "Enqueue and flush the next work before the host starts its own, and wait only when you "
        "use a result.",
    .limits =
        "The trace cannot show whether the host's work needs the latest results. The gain assumes "
        "that it does not.",
    .example = "example-performance device-idle",
    .remedy = Remedy::overlap,
    .pattern = true,
    .relation = Relation::idle_after,
    .repro = {.idle_pauses = true},
    .weigh = weigh_idle};

namespace {

// A device is idle from this total on, in gaps of this length, against its busy time.
constexpr Duration min_idle = 20ms, min_gap = 1ms;
constexpr double min_idle_share = 0.125;
// Fewer gaps are set-up, unless they are long or much of the run.
constexpr uint64_t min_gaps = 3;
constexpr Duration long_pause = 100ms;
constexpr double long_pause_share = 1.0 / 3;
// The shares of the run that could overlap, for a warning and for a place in the summary.
constexpr double serious_overlap_share = 0.1, min_overlap_share = 0.05;

// As stop_waits_between(), for a loop of status queries that ended with `command`.
Duration stop_polling_for(const Graph& graph, CommandId command, CallId before,
                          std::vector<Occurrence>& changes) {
  const Model& model = graph.model;
  const CallId seen = model.commands[command].completed_by;
  if (seen > before || model.calls[seen].api != Api::clGetEventInfo ||
      model.calls[seen].thread != model.calls[before].thread)
    return {};
  Time since = model.calls[seen].begin;
  for (CallId id = seen;
       id && (model.calls[id].api == Api::clGetEventInfo || model.calls[id].api == Api::clFlush);
       id = previous_call(model, id))
    if (model.calls[id].api == Api::clGetEventInfo) since = model.calls[id].begin;
  if (graph.schedule[command].end <= since) return {};
  const Duration polled = model.calls[seen].end - since;
  changes.push_back({seen, {}, {}, polled, Change::call_stops_waiting});
  return polled;
}

// The run without its long calls that start up or build, which take seconds on some drivers.
Duration working_time(const Model& model) {
  Duration working = model.run.wall();
  Time counted;
  for (const CallId id : model.slow_calls) {
    const Call& call = model.calls[id];
    const Part part = part_of(model, call);
    if ((part != Part::startup && part != Part::build) || call.end <= counted) continue;
    if (!model.covers(id)) continue;
    working -= call.end - std::max(call.begin, counted);
    counted = call.end;
  }
  return working;
}

void weigh_overlap(Finding& finding, Duration overlappable, Duration working) {
  finding.severity = finding.count >= min_gaps && overlappable >= serious_overlap_share * working
                         ? Severity::warning
                         : Severity::note;
  // With little to overlap, the accounting has said it all: the program is its host code.
  finding.minor = overlappable < min_overlap_share * working;
}

bool is_much_idling(Duration idle, Duration busy) {
  return idle >= min_idle && idle >= min_idle_share * busy;
}

bool is_set_up(const Finding& finding, Duration wall) {
  return finding.count < min_gaps && finding.cost < long_pause &&
         finding.cost < long_pause_share * wall;
}

// The wait that keeps the two from overlapping is the line to change, so this names the longest.
std::string remedy_for_idle(const Model& model, const std::vector<Occurrence>& waits) {
  if (waits.empty())
    return "enqueue and flush the device's next work before the host starts its own.";
  const CallId wait = std::ranges::max(waits, {}, &Occurrence::cost).call;
  const std::string call =
      fmt::format("the {} at {}", model.calls[wait].name(), describe_site(model, wait));
  return (model.calls[wait].command() ? "pass CL_FALSE to " + call + ", and call clFlush after it"
                                      : "call clFlush in place of " + call) +
         ", so that the device works while the host does. Wait only where a result is used. If the "
         "host needs each result at once, enqueue the next round before that wait, on a second set "
         "of buffers.";
}

void describe_idle(const Graph& graph, Finding& finding, const Occurrence& worst, Duration window) {
  const Model& model = graph.model;
  Duration overlappable{};
  for (const Occurrence& gap : finding.occurrences)
    overlappable += std::min(
        gap.cost,
        stop_waits_between(model, model.commands[gap.other].call, gap.call, finding.side_effects) +
            stop_polling_for(graph, gap.other, gap.call, finding.side_effects));
  const double share = 1.0 * finding.cost / std::max(window, 1ns);
  weigh_overlap(finding, overlappable, working_time(model));
  if (finding.side_effects.empty()) finding.saving = 0ns;
  finding.headline =
      fmt::format("The device sat idle for {} while the host ran its own code", cost_in_words);
  finding.explanation = fmt::format(
      "That is {}, in {}. The longest, {}, came after {} and ended with this enqueue of {}.",
      model.run.is_window
          ? fmt::format("{} of the run", share_of_run_in_words)
          : text::percent(share) + " of the time from its first launch to its last command",
      count_in_words("gap"), text::duration(worst.cost), describe_command(model, worst.other),
      describe_command(model, worst.command));
  finding.remedy = remedy_for_idle(model, finding.side_effects);
  finding.gain = finding.saving ? "only faster host code helps, since the host never waited."
                                : "That is if the host's work does not need the latest results.";
  finding.evidence = {{"idle_share", share}, {"longest_gap_ns", worst.cost}};
}

}  // namespace

bool weigh_idle(Finding& finding, const Accounting& run) {
  weigh_overlap(finding, finding.saving.value_or(0ns),
                run.wall - run.parts[Part::startup] - run.parts[Part::build]);
  for (auto& [key, value] : finding.evidence)
    if (key == "idle_share") value = 1.0 * finding.cost / std::max(run.wall, 1ns);
  const auto idles_much = [&](const DeviceUse& use) {
    return is_much_idling(finding.cost, use.busy);
  };
  return std::ranges::any_of(run.devices, idles_much) && !is_set_up(finding, run.wall);
}

void find_idle_devices(const Graph& graph, std::vector<Finding>& findings) {
  struct History {
    Time first, last;
    CommandId launch;
    Duration busy{}, idle{};  // from the first launch on; idle for host code alone
    std::vector<Occurrence> gaps;
  };
  const Model& model = graph.model;
  const Labels labels(model, findings);
  std::vector<History> devices(model.devices.size());
  for_each_device_turn(graph, [&](uint32_t index, CommandId id, CommandId /*before*/) {
    History& device = devices[index];
    const Schedule::Span span = graph.schedule[id];
    if (!device.launch) device.first = span.start;
    if (device.launch && model.covers(id) && span.start - device.last >= min_gap &&
        graph.readiness(id).cause == Readiness::Cause::enqueue) {
      const Duration host = describe_gap(graph, labels, device.last, id).host[Part::host];
      if (host * 2 >= span.start - device.last) {
        device.gaps.push_back({model.commands[id].call, id, device.launch, host});
        device.idle += host;
      }
    }
    if (model.commands[id].is_launch) device.launch = id;
    if (device.launch && model.covers(id))
      device.busy += std::max(span.end - std::max(span.start, device.last), 0ns);
    device.last = std::max(device.last, span.end);
  });

  FindingGroups groups(model);
  for (const History& device : devices) {
    const Duration window = device.last - std::max(device.first, model.run.from);
    if (!model.run.is_window && !is_much_idling(device.idle, device.busy)) continue;
    for (const Occurrence& gap : device.gaps)
      groups.add(device_idle, gap, [&graph, window](Finding& finding, const Occurrence& worst) {
        describe_idle(graph, finding, worst, window);
      });
  }
  groups.finish(findings);
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.rule == device_idle.id && !model.run.is_window &&
           is_set_up(finding, model.run.wall());
  });
}

}  // namespace clwhy::diagnose::late
