#include "diagnose/rules/timing/timing.hpp"

namespace clwhy::diagnose {
namespace timing {
namespace {

CLWHY_GATHER_RULES(CLWHY_TIMING_RULES)

void find_misleading_timings(const Graph& graph, std::vector<Finding>& findings) {
  Inquiry inquiry{graph, findings};
  for (Search* search : searches) search(inquiry);
  const size_t known = findings.size();
  inquiry.groups.finish(findings);
  // Their remedies change what the program reports, not how long it runs.
  for (Finding& finding : std::span(findings).subspan(known)) finding.saving = model::Duration();
}

}  // namespace
}  // namespace timing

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

extern const Family timing_family = {"A timing misleads", timing::rules, nullptr,
                                     timing::find_misleading_timings};

}  // namespace clwhy::diagnose
