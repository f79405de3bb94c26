// Mistakes that some drivers refuse and others let through. They are `call-failed` on all.
#include "diagnose/rules/wrong/causes.hpp"

namespace clwhy::diagnose::wrong {
namespace {

// These corrupt memory or results wherever they are accepted. The others may do no harm.
bool is_harmful(const Cause& cause) {
  return cause.id == "out-of-range" || cause.id == "argument-size" || cause.id == "wrong-type";
}

void report_accepted(Inquiry& inquiry, CallId call, const MaybeCause& found) {
  if (!found || !inquiry.claim(call)) return;
  const Model& model = inquiry.model;
  const auto describe = [&model, found](Finding& finding, const Occurrence& worst) {
    Cause cause = *found;
    add_live_total(model, worst.call, cause);
    state_cause(model, finding, worst.call, cause);
    if (!is_harmful(cause)) excuse_if_accepted(model, finding);
    doubt_if_gaps(model, finding);
  };
  inquiry.groups.add(call_failed, occurrence_of(model, call), describe,
                     std::hash<std::string>()(found->id) >> 2);
}

MaybeCause cause_in_arguments(Inquiry& inquiry, CommandId launch) {
  const Model& model = inquiry.model;
  const FunctionId function = model.shapes[model.commands[launch].shape()].function;
  const auto arguments = model.arguments_of(launch);
  for (size_t i = 0; i < arguments.size(); i++) {
    const Argument& argument = arguments[i];
    if (argument.form == Argument::Form::memory)
      if (MaybeCause cause = cause_of_memory_argument(inquiry, function, i, argument.object))
        return cause;
    if (argument.form != Argument::Form::scalar) continue;
    const kernel::Parameter& declared = inquiry.model.functions[function].parameter(i);
    // A three-lane vector takes the room of four, but some drivers accept the three alone.
    if (declared.type.size == argument.size || declared.type.number.ends_with('3')) continue;
    if (MaybeCause cause = cause_of_scalar_size(inquiry, function, i, argument.size)) return cause;
  }
  return {};
}

}  // namespace

void find_accepted_mistakes(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  ArgumentsId checked;
  MaybeCause in_arguments;
  bool has_user_events = false;
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    has_user_events |= command.kind == CommandKind::user_event;
    if (command.kind == CommandKind::launch) {
      if (std::exchange(checked, command.arguments) != command.arguments)
        in_arguments = cause_in_arguments(inquiry, id);
      report_accepted(inquiry, command.call, in_arguments);
    } else if (has_transfer(command.kind)) {
      report_accepted(inquiry, command.call, cause_of_movement(model, id));
    }
  }
  for (const Memory& memory : model.memories)
    report_accepted(inquiry, model.objects[memory.object].created,
                    cause_of_made_memory(model, memory));
  if (!has_user_events) return;
  for (const CallId id : model.calls.ids())
    if (model.calls[id].api == Api::clSetUserEventStatus)
      report_accepted(inquiry, id, cause_of_setting(model, id));
}

}  // namespace clwhy::diagnose::wrong
