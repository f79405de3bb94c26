// Mistakes that some drivers refuse and others let through. They are `call-failed` on all.
#include "diagnose/rules/wrong/causes.hpp"

namespace clwhy::diagnose::wrong {
namespace {

enum AcceptedMistake : uint8_t { accepted_range = 1, accepted_memory, accepted_size };

template <class FindCause>
void report_accepted(Inquiry& inquiry, CallId call, AcceptedMistake kind, FindCause find_cause) {
  if (!inquiry.claim(call)) return;
  const auto describe = [&inquiry, kind, find_cause](Finding& finding, const Occurrence& worst) {
    Cause cause = find_cause().value_or(Cause());
    add_live_total(inquiry.model, worst.call, cause);
    state_cause(inquiry.model, finding, worst.call, cause);
    // A driver may allow more than the limit that it reports.
    if (kind == accepted_memory && cause.id != "out-of-range")
      excuse_if_accepted(inquiry.model, finding);
    doubt_if_gaps(inquiry.model, finding);
  };
  inquiry.folder.add(call_failed, occurrence_of(inquiry.model, call), describe, kind);
}

void check_scalar_sizes(Inquiry& inquiry, CommandId launch) {
  const Model& model = inquiry.model;
  const FunctionId function = model.shapes[model.commands[launch].shape()].function;
  const auto arguments = model.arguments_of(launch);
  for (size_t i = 0; i < arguments.size(); i++) {
    const uint64_t size = arguments[i].size;
    if (arguments[i].form != Argument::Form::scalar) continue;
    const Declarations::Parameter& declared = inquiry.declarations.of(function, i);
    // A three-lane vector takes the room of four, but some drivers accept the three alone.
    if (declared.type_bytes == size || declared.type.ends_with('3')) continue;
    const auto find = [&inquiry, function, i, size] {
      return cause_of_scalar_size(inquiry, function, i, size);
    };
    if (find()) report_accepted(inquiry, model.commands[launch].call, accepted_size, find);
  }
}

}  // namespace

void find_accepted_mistakes(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    if (command.kind == CommandKind::launch) {
      check_scalar_sizes(inquiry, id);
    } else if (has_transfer(command.kind) && command.kind != CommandKind::unmap) {
      const auto find = [&model, id] { return cause_of_range(model, id); };
      if (find()) report_accepted(inquiry, command.call, accepted_range, find);
    }
  }
  for (const Memory& memory : model.memories) {
    const auto find = [&] { return cause_of_made_memory(model, memory); };
    if (find())
      report_accepted(inquiry, model.objects[memory.object].created, accepted_memory, find);
  }
}

}  // namespace clwhy::diagnose::wrong
