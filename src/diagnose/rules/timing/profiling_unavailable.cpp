#include <fmt/core.h>

#include "diagnose/rules/timing/timing.hpp"
#include "model/describe.hpp"
#include "opencl/cl.hpp"

namespace clwhy::diagnose::timing {

const Rule profiling_unavailable{
    .id = "profiling-unavailable",
    .symptom = "A query for an event's times failed",
    .background =
        "clGetEventProfilingInfo answers CL_PROFILING_INFO_NOT_AVAILABLE unless the queue was made "
        "for profiling and the command is complete. User events never have times. A failed query "
        "leaves its output as it was, so a program that ignores the result prints zero or garbage "
        "as a time.",
    .fix =
        "Create the queue with CL_QUEUE_PROFILING_ENABLE, and wait for the event before you ask.",
    .limits = "clwhy cannot tell whether the program went on to use the value.",
    .evidence = "`cause` is `no-profiling-flag`, `not-complete`, `user-event` or `unknown`.",
    .example = "example-performance profiling-unavailable",
    .remedy = Remedy::fix_timing};

namespace {

enum class Lack : uint8_t { no_flag, not_complete, user_event, unknown };

Lack lack_of(const Model& model, CallId query, CommandId id) {
  if (!id) return Lack::unknown;
  const Command& command = model.commands[id];
  if (command.kind == CommandKind::user_event) return Lack::user_event;
  if (!command.queue) return Lack::unknown;
  if (!model.queue(command.queue).profiling) return Lack::no_flag;
  return command.completed_by > query ? Lack::not_complete : Lack::unknown;
}

void describe_lack(const Model& model, Finding& finding, CommandId id, Lack lack) {
  finding.confidence = lack == Lack::unknown ? Confidence::possible : Confidence::certain;
  finding.headline = fmt::format("The times of {} were not available", describe_command(model, id));
  std::string cause, why;
  switch (lack) {
    case Lack::no_flag:
      cause = "no-profiling-flag";
      why = fmt::format("{} was made without CL_QUEUE_PROFILING_ENABLE",
                        describe_object(model, model.commands[id].queue));
      finding.remedy = "create the queue with CL_QUEUE_PROFILING_ENABLE.";
      break;
    case Lack::not_complete:
      cause = "not-complete";
      why = "nothing had waited for the command, and it was not yet complete";
      finding.remedy = "call clWaitForEvents on the event, or clFinish, before the query.";
      break;
    case Lack::user_event:
      cause = "user-event";
      why = "a user event has no times";
      finding.remedy = "ask the event of an enqueued command, or use the host's clock.";
      break;
    case Lack::unknown:
      cause = "unknown";
      why = "the driver keeps no times for this command";
      finding.remedy = "time the commands around it, or use the host's clock.";
      break;
  }
  finding.explanation = fmt::format(
      "The query failed with CL_PROFILING_INFO_NOT_AVAILABLE, because {}. Any time that the "
      "program works out from it means nothing.",
      why);
  finding.evidence = {{"cause", cause}};
}

}  // namespace

void find_unavailable_profiling(Inquiry& inquiry) {
  const Model& model = inquiry.graph.model;
  for (const CallId id : model.failed_calls) {
    const Call& call = model.calls[id];
    if (call.api != Api::clGetEventProfilingInfo || call.status != CL_PROFILING_INFO_NOT_AVAILABLE)
      continue;
    const CommandId command = command_asked_about(model, call);
    const Lack lack = lack_of(model, id, command);
    inquiry.groups.add(
        profiling_unavailable, {id, command},
        [&model, command, lack](Finding& finding, const Occurrence&) {
          describe_lack(model, finding, command, lack);
        },
        static_cast<uint64_t>(lack));
  }
}

}  // namespace clwhy::diagnose::timing
