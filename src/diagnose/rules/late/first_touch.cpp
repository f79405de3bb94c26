#include <fmt/core.h>

#include "diagnose/rules/late/fresh_memory.hpp"
#include "diagnose/rules/late/late.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::late {

static bool weigh_touch(Finding& finding, const Accounting& run);

const Rule first_touch{
    .id = "first-touch",
    .symptom = "A kernel ran slowly because it was the first to touch a buffer",
    .background =
        "Where the device uses the host's memory, creating a buffer only reserves addresses. The "
        "system finds and clears each page when it is first touched. If a kernel does that, the "
        "cost lies between its START and END, and the kernel looks several times slower than it "
        "is.",
    .fix =
        "Fill the buffer during set-up without waiting, so that the cost overlaps the build. Then "
        "reuse the buffer.",
    .limits =
        "The cost is the excess over like launches. If there are none, it is only an estimate from "
        "the process's system time.",
    .example = "example-performance first-touch",
    .remedy = Remedy::move_to_setup,
    .measure = CostInterval::start_to_end,
    .part = Part::allocation,
    .run_remark = "Much of that is the first touch of its buffers: time a second launch.",
    .weigh = weigh_touch};

namespace {

constexpr Duration min_touch = 2ms;
constexpr double min_touch_share = 0.25;  // of the launch
// Any program that fills a large buffer pays this once; it is a warning from here on.
constexpr Duration serious_touch = 20ms;
constexpr double serious_touch_share = 0.1;  // of the run

void describe_touch(const Graph& graph, Finding& finding, const Touch& touch) {
  const Model& model = graph.model;
  const Duration run = graph.schedule[touch.command].run();
  weigh_touch(finding, {model.run.wall()});
  finding.confidence = touch.faults ? Confidence::likely : Confidence::possible;
  finding.headline = fmt::format("{} spent about {} of its {} touching new memory",
                                 describe_command(model, touch.command), text::duration(touch.cost),
                                 text::duration(run));
  finding.explanation = fmt::format(
      "It was the first to use {}, whose pages the system supplies only when they are touched.",
      describe_object(model, touch.memory));
  finding.evidence = {{"run_ns", run}, {"bytes", static_cast<int64_t>(touch.bytes)}};
  if (touch.faults) {
    finding.explanation +=
        fmt::format(" The process took {}.", text::count(*touch.faults, "page fault"));
    finding.evidence.emplace_back("page_faults", static_cast<int64_t>(*touch.faults));
  }
  if (touch.steady) {
    finding.explanation += fmt::format(" Like launches take {}.", text::duration(*touch.steady));
    finding.evidence.emplace_back("steady_run_ns", *touch.steady);
  }
  finding.remedy =
      "touch the buffer early, with a non-blocking clEnqueueFillBuffer during set-up, and reuse "
      "it.";
  finding.gain = "That is if the fill overlaps other set-up; otherwise the cost only moves there.";
}

}  // namespace

bool weigh_touch(Finding& finding, const Accounting& run) {
  const bool substantial =
      finding.cost >= serious_touch && finding.cost >= serious_touch_share * run.wall;
  finding.severity = substantial ? Severity::warning : Severity::note;
  return true;
}

void find_first_touches(const Graph& graph, std::vector<Finding>& findings) {
  FindingGroups groups(graph.model);
  // `buffer-churn` accounts for buffers that are made over and over.
  std::vector<bool> wanted = find_recreated(graph.model);
  wanted.flip();
  for (const Touch& touch : measure_touches(graph, wanted)) {
    const Command& command = graph.model.commands[touch.command];
    if (!command.is_launch || touch.cost < min_touch ||
        touch.cost < min_touch_share * graph.schedule[touch.command].run())
      continue;
    groups.add(first_touch, {command.call, touch.command, {}, touch.cost, Change::command_shorter},
               [&graph, touch](Finding& finding, const Occurrence&) {
                 describe_touch(graph, finding, touch);
               });
  }
  groups.finish(findings);
}

}  // namespace clwhy::diagnose::late
