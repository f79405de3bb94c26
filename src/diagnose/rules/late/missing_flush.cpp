#include <fmt/core.h>

#include "diagnose/rules/late/late.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::diagnose::late {

const Rule missing_flush{
    .id = "missing-flush",
    .symptom = "A command did not start until a later call flushed its queue",
    .background =
        "An enqueue only promises that the command will be submitted by the next flush, which "
        "clFinish, clWaitForEvents and blocking commands imply. Many drivers submit at once "
        "anyway. Others collect commands, and then host code that was meant to overlap the "
        "device's work runs before it.",
    .fix = "Call clFlush after the enqueue.",
    .limits =
        "It shows only on a driver that holds commands back. PoCL, Intel's CPU runtime and "
        "NVIDIA's driver do not. Oclgrind does, but it runs them inside the flush, so nothing is "
        "gained there.",
    .example = "example-performance missing-flush",
    .remedy = Remedy::flush,
    .measure = CostInterval::queued_to_start};

namespace {

constexpr Duration shortest_hold = 2ms, shortest_hold_on_cpu = 10ms;

void describe_held(const Model& model, Finding& finding, const Occurrence& worst) {
  const CallId flush = model.commands[worst.command].flushed_by;
  finding.headline = fmt::format("{} sat unsubmitted for {}",
                                 text::capitalized(describe_command(model, worst.command)),
                                 text::duration(worst.cost));
  finding.explanation = fmt::format(
      "It was ready and the device was free, but the driver held it back until {} at {} flushed "
      "the queue.",
      model.calls[flush].name(), describe_site(model, flush));
  finding.remedy = "call clFlush after the enqueue, before the host turns to other work.";
  if (const Device* device = model.device_of(worst.command); device && device->is_cpu)
    finding.gain = "That is unless this driver runs the commands inside clFlush.";
  finding.evidence = {{"held_ns", worst.cost},
                      {"flushed_by", std::string(model.calls[flush].name())}};
}

// By Model::devices: whether any command started before its queue was flushed.
std::vector<bool> find_prompt_devices(const Graph& graph) {
  const Model& model = graph.model;
  std::vector<bool> prompt(model.devices.size());
  for (const CommandId id : model.commands.ids()) {
    const CallId flush = model.commands[id].flushed_by;
    if (!flush || !graph.schedule.measured(id) ||
        graph.schedule[id].start + Model::slow_call > model.calls[flush].begin)
      continue;
    if (const auto device = device_index(model, id)) prompt[*device] = true;
  }
  return prompt;
}

}  // namespace

void find_missing_flushes(const Graph& graph, std::vector<Finding>& findings) {
  FindingGroups groups(graph.model);

  const Model& model = graph.model;
  std::vector<bool> prompt;
  for (const CommandId id : model.commands.ids()) {
    if (!graph.schedule.measured(id) || !occupies_device(model.commands[id].kind)) continue;
    if (graph.schedule[id].start - model.call_of(id).end < shortest_hold) continue;
    const Readiness ready = graph.readiness(id);
    if (ready.cause != Readiness::Cause::flush) continue;
    const Duration held = ready.time - graph.readiness_if_flushed(id).time;
    if (held < shortest_hold) continue;
    // A CPU driver's worker may just have been waiting for the core that the host's wait gave up.
    if (const auto device = device_index(model, id); device && model.devices[*device].is_cpu) {
      if (prompt.empty()) prompt = find_prompt_devices(graph);
      if (prompt[*device] || held < shortest_hold_on_cpu) continue;
    }
    groups.add(missing_flush, {model.commands[id].call, id, {}, held, Change::command_sooner},
               [&model](Finding& finding, const Occurrence& worst) {
                 describe_held(model, finding, worst);
               });
  }
  groups.finish(findings);
}

}  // namespace clwhy::diagnose::late
