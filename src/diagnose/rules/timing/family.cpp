#include "diagnose/rules/timing/timing.hpp"

namespace clwhy::diagnose {
namespace {

constexpr const Rule* timing_rules[] = {&timing::partial_timing, &timing::cold_timing,
                                        &timing::profiling_unavailable, &timing::bad_timestamps};

void find_misleading_timings(const Graph& graph, std::vector<Finding>& findings) {
  Folder folder(graph.model);
  timing::Readings readings(graph.model);
  timing::find_partial_timings(graph, readings, folder);
  timing::find_cold_timings(graph, findings, readings, folder);
  timing::find_unavailable_profiling(graph.model, folder);
  timing::find_bad_timestamps(graph, readings, folder);
  const size_t known = findings.size();
  folder.finish(findings);
  // Their remedies change what the program reports, not how long it runs.
  for (Finding& finding : std::span(findings).subspan(known)) finding.saving = model::Duration();
}

}  // namespace

model::CommandId timing::command_asked_about(const Model& model, const Call& call) {
  const ObjectId event = call.object();
  return event && model.objects[event].type == Type::event ? model.command_of_event(event)
                                                           : CommandId();
}

model::CallId timing::Readings::of(CommandId id) {
  if (calls_.empty()) {
    calls_.resize(model_.commands.size());
    for (const CallId call : model_.calls.ids()) {
      if (model_.calls[call].api != Api::clGetEventProfilingInfo) continue;
      if (const CommandId asked = command_asked_about(model_, model_.calls[call]))
        calls_[asked.index()] = std::min(calls_[asked.index()], call);
    }
  }
  return calls_[id.index()] ? calls_[id.index()] : model_.commands[id].call;
}

extern const Family timing_family = {"A timing misleads", timing_rules, nullptr,
                                     find_misleading_timings};

}  // namespace clwhy::diagnose
