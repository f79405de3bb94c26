#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

const Rule unflushed_dependency{
    .id = "unflushed-dependency",
    .symptom = "A command waits for an event of another queue that was never flushed",
    .background =
        "A driver may keep commands to itself until their queue is flushed, and a wait flushes "
        "only the queues that it names. So if a command depends on an event of another queue, you "
        "must flush that queue yourself. Drivers that submit at once hide the mistake. On one that "
        "does not, the wait never returns.",
    .fix =
        "Call clFlush on the queue that produces the event. Any blocking call on that queue "
        "flushes it too.",
    .limits =
        "It cannot tell whether your users' drivers hold commands back, so it reports the mistake "
        "even where this run was unharmed.",
    .example = "example-mistakes unflushed",
    .remedy = Remedy::flush,
    .relation = Relation::depends_on};

namespace {

void describe_unflushed(const Model& model, Finding& finding, const Occurrence& worst) {
  const std::string producer = name_object(model, model.commands[worst.other].queue);
  const CallId produced = model.commands[worst.other].call;
  finding.severity = Severity::warning;
  finding.confidence = Confidence::certain;
  finding.headline =
      text::capitalized(fmt::format("{} waits for an event of {}, which was not flushed",
                                    describe_command(model, worst.command), producer));
  finding.explanation = fmt::format(
      "It is on {} and depends on {}. The program waited for the result without flushing {}. This "
      "driver ran the command anyway; one that holds commands until a flush would hang.",
      name_object(model, model.commands[worst.command].queue), command_at(model, worst.other),
      producer);
  finding.remedy = fmt::format("call clFlush on {} after the enqueue at {}.", producer,
                               describe_site(model, produced));
  finding.evidence = {{"producer", describe_command(model, worst.other)},
                      {"producer_site", locate(model, produced)},
                      {"producer_queue", producer}};
  doubt_if_gaps(model, finding);
}

}  // namespace

void find_unflushed_dependencies(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  if (model.queues.size() < 2) return;
  for (const CommandId id : model.commands.ids()) {
    const Command& consumer = model.commands[id];
    if (consumer.kind == CommandKind::rejected) continue;
    for (const CommandId awaited : model.wait_list(id)) {
      const Command& producer = model.commands[awaited];
      if (!producer.queue || producer.queue == consumer.queue) continue;
      if (producer.flushed_by < consumer.call) continue;
      // A flush is in time until the wait returns, since another thread may make it.
      const CallId waited = inquiry.order().observed(id);
      if (!waited || producer.flushed_by < waited) continue;
      if (inquiry.order().observed(awaited) <= consumer.call) continue;
      inquiry.groups.add(unflushed_dependency, {consumer.call, id, awaited},
                         [&model](Finding& finding, const Occurrence& worst) {
                           describe_unflushed(model, finding, worst);
                         });
      break;
    }
  }
}

}  // namespace clwhy::diagnose::wrong
