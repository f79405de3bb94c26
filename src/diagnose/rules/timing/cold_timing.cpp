#include <fmt/core.h>

#include "diagnose/accounting/labels.hpp"
#include "diagnose/rules/timing/timing.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::timing {

const Rule cold_timing{
    .id = "cold-timing",
    .symptom = "Each launch of a kernel that the program timed paid one-time costs",
    .background =
        "A kernel's first launch may include compiling it and the first touch of its buffers. A "
        "program that times only such launches reports the set-up, not the kernel. First touch "
        "lies between START and END. Compiling lies before START, so it spoils only times that "
        "begin earlier.",
    .fix = "Launch once and wait. Then time several launches, and take the median.",
    .limits =
        "It sees only the times that you take with clGetEventProfilingInfo, not a stopwatch on the "
        "host.",
    .example = "example-performance cold-timing",
    .remedy = Remedy::warm_up,
    .pattern = true,
    .repro = {.queries = true}};

namespace {

void describe_cold(const Graph& graph, Finding& finding, CommandId launch, Duration compiling,
                   Duration touching) {
  const Model& model = graph.model;
  const Duration run = graph.schedule[launch].run();
  const bool in_figure = touching > 0ns || model.commands[launch].stamps_read & read_before_start;
  finding.severity = in_figure ? Severity::warning : Severity::note;
  const std::string kernel = describe_command(model, launch);
  finding.headline_of_one = "The program times only a cold launch of " + kernel;
  finding.headline = "The program times only cold launches of " + kernel;
  if (touching > 0ns)
    finding.explanation =
        fmt::format("Of its {} from START to END, about {} went on touching new memory.",
                    text::duration(run), text::duration(touching));
  else
    finding.explanation = fmt::format("It ran for {} from START to END.", text::duration(run));
  if (compiling > 0ns)
    finding.explanation += fmt::format(
        " Before START, the driver compiled it for {}, which any time from QUEUED, from SUBMIT or "
        "on the host's clock includes.",
        text::duration(compiling));
  finding.remedy =
      "launch it once and wait, then time several more launches, with the same sizes and buffers, "
      "and take the median.";
  finding.evidence = {{"run_ns", run}, {"compile_ns", compiling}, {"first_touch_ns", touching}};
}

}  // namespace

void find_cold_timings(Inquiry& inquiry) {
  const Graph& graph = inquiry.graph;
  struct Timed {
    std::vector<CommandId> cold;
    bool any_warm = false;
  };
  const Model& model = graph.model;
  const Labels labels(model, inquiry.findings);
  std::vector<Timed> kernels(model.kernel_names.size());
  for (const CommandId id : model.commands.ids()) {
    const Function* function = model.commands[id].stamps_read ? model.function_of(id) : nullptr;
    if (!function || is_librarys_reading(model, inquiry.readings.of(id))) continue;
    Timed& timed = kernels[function->name_index];
    timed.any_warm = timed.any_warm || labels.compiling(id) + labels.touching(id) == 0ns;
    if (!timed.any_warm) timed.cold.push_back(id);
  }
  for (const Timed& timed : kernels) {
    if (timed.any_warm) continue;
    for (const CommandId launch : timed.cold) {
      const Duration compiling = labels.compiling(launch), touching = labels.touching(launch);
      inquiry.groups.add(
          cold_timing, {inquiry.readings.of(launch), launch, {}, compiling + touching},
          [&graph, launch, compiling, touching](Finding& finding, const Occurrence&) {
            describe_cold(graph, finding, launch, compiling, touching);
          });
    }
  }
}

}  // namespace clwhy::diagnose::timing
