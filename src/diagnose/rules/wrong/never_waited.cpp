// Downloads and maps whose data the program cannot have known to be there.
#include <algorithm>
#include <map>

#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

const Rule never_waited{
    .id = "never-waited",
    .symptom = "A non-blocking read or map is never waited for",
    .background =
        "A non-blocking read or map returns before its data is there. The program learns that it "
        "has arrived from a wait, a later blocking call on an in-order queue, the event's status "
        "or a callback. Flushing or releasing the queue is no wait, and nor is sleeping. Without "
        "any of these, the program either uses the memory too early or has no use for the command.",
    .fix = "Make the call blocking, or wait for its event before you use the memory.",
    .limits =
        "It does not see when the host uses the memory, so a wait that comes too late passes. "
        "`clwhy check` finds that, as `early-host-access`.",
    .evidence =
        "`cause` is `no-wait`, or `unmapped-first` for a map that was unmapped before any wait.",
    .example = "example-mistakes never-waited",
    .remedy = Remedy::order_commands};

namespace {

const Transfer& form_of(const Model& model, const Command& command) {
  return model.transfer_forms[model.transfer_rows[command.transfer()].form];
}

bool brings_data_to_host(const Model& model, const Command& command) {
  if (command.blocking || !has_transfer(command.kind)) return false;
  if (command.kind == CommandKind::copy)
    return form_of(model, command).src.memory && !form_of(model, command).dst.memory;
  return command.kind == CommandKind::read || command.kind == CommandKind::map;
}

void describe_unwaited(const Model& model, Finding& finding, const Occurrence& worst,
                       bool others_waited) {
  const std::string command = describe_command(model, worst.command);
  finding.confidence = Confidence::likely;
  finding.remedy =
      "make the call blocking with CL_TRUE, or wait for its event or call clFinish before the "
      "memory is used.";
  if (worst.other) {
    finding.severity = Severity::warning;
    finding.headline = fmt::format("The program does not wait for {} before it unmaps", command);
    finding.explanation = fmt::format(
        "The map is non-blocking, and nothing had shown it complete by the unmap at {}. At no time "
        "between them was it safe to use the pointer.",
        locate(model, model.commands[worst.other].call));
    finding.evidence = {{"cause", std::string("unmapped-first")}};
    return;
  }
  finding.severity = others_waited ? Severity::note : Severity::error;
  finding.minor = others_waited;
  finding.headline = fmt::format("The program never waits for {}", command);
  finding.explanation =
      "The call is non-blocking, and no wait, status query or callback showed it complete before "
      "the program ended. ";
  finding.explanation += others_waited
                             ? "It did wait for earlier ones from this line, so it may have no use "
                               "for the last."
                             : "Whatever the host read from that memory may be old data.";
  finding.evidence = {{"cause", std::string("no-wait")}};
}

void report_unwaited(Inquiry& inquiry, CommandId id, CommandId unmap, bool others_waited) {
  const Model& model = inquiry.model;
  if (!inquiry.claim(model.commands[id].call)) return;
  if (unmap && !model.covers(unmap)) return;
  inquiry.groups.add_now(
      never_waited, {model.commands[id].call, id, unmap},
      [&model, others_waited](Finding& finding, const Occurrence& worst) {
        describe_unwaited(model, finding, worst, others_waited);
      },
      unmap ? 1 : 0);
}

// A wait that comes only after the unmap is too late.
void find_early_unmaps(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  std::map<std::pair<ObjectId, uint64_t>, CommandId> open;  // by object and pointer
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    if (!has_transfer(command.kind)) continue;
    if (open.empty() && (command.kind != CommandKind::map || command.blocking)) continue;
    const Transfer transfer = model.transfer(command.transfer());
    if (command.kind == CommandKind::map) {
      if (!transfer.src.memory) continue;
      // A program that has the address anyway may map only to bring its memory up to date.
      const Memory& root = model.memory(model.root_of(transfer.src.memory));
      if (root.host || root.form >= Memory::Form::svm) continue;
      const auto [found, added] = open.try_emplace({transfer.src.memory, transfer.dst.offset}, id);
      if (!added || command.blocking) open.erase(found);
    } else if (command.kind == CommandKind::unmap) {
      const auto map = open.extract({transfer.dst.memory, transfer.src.offset});
      if (map && !model.commands[map.mapped()].is_retired &&
          inquiry.order().observed(map.mapped()) > inquiry.order().allowed(id))
        report_unwaited(inquiry, map.mapped(), id, false);
    } else {  // another command may be what uses the mapping
      for (const ObjectId pinned : {transfer.src.pinned_by, transfer.dst.pinned_by})
        if (pinned) open.erase(open.lower_bound({pinned, 0}), open.lower_bound({pinned.next(), 0}));
    }
  }
}

void find_unwaited_at_exit(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  if (!model.run.complete() || !model.run.fact("duration").empty()) return;
  // A program that gives up after a failure leaves work behind, and another API may wait for a
  // semaphore or a shared object.
  uint32_t excused_until = 0;
  for (const CallId id : model.failed_calls)
    if (model.calls[id].action() != Action::query) excused_until = id.index();
  for (const Command& command : model.commands)
    if (command.kind == CommandKind::other)
      excused_until = std::max(excused_until, command.call.index());

  std::vector<bool> is_waited(model.sites.size());
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    if (!brings_data_to_host(model, command)) continue;
    const Call& call = model.calls[command.call];
    const std::optional<Time> ended = model.processes[model.threads[call.thread].process].ended;
    if (command.completed_by || command.is_detached || inquiry.order().observed(id))
      is_waited[call.site.index()] = true;
    else if (command.call.index() >= excused_until && call.returned && ended &&
             model.run.covers(*ended))
      report_unwaited(inquiry, id, {}, is_waited[call.site.index()]);
  }
}

}  // namespace

void find_unwaited_reads(Inquiry& inquiry) {
  if (has_gaps(inquiry.model)) return;
  find_early_unmaps(inquiry);
  find_unwaited_at_exit(inquiry);
}

}  // namespace clwhy::diagnose::wrong
