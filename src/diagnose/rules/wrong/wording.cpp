#include "diagnose/rules/wrong/wording.hpp"

#include <algorithm>

namespace clwhy::diagnose::wrong {

std::string locate(const Model& model, CallId id) {
  if (!id) return "before the recording";
  const Call& call = model.calls[id];
  std::string place = describe_site(model, id);
  if (model.sites[call.site].shown.line) return place;
  const CommandId command = call.command();
  if (command && model.commands[command].kind == CommandKind::launch)
    place += fmt::format(", launch {}", launch_number(model, command));
  return place + ", " + describe_thread(model, call.thread);
}

std::string command_at(const Model& model, CommandId command) {
  return fmt::format("{} ({})", describe_command(model, command),
                     locate(model, model.commands[command].call));
}

std::string call_at(const Model& model, CallId call) {
  return fmt::format("{} ({})", describe_call(model, call), locate(model, call));
}

std::string argument_name(Inquiry& inquiry, FunctionId function, size_t index) {
  return name_parameter(inquiry.model.functions[function], index);
}

std::string launch_with_arguments(Inquiry& inquiry, CommandId launch) {
  const Model& model = inquiry.model;
  const Shape& shape = model.shapes[model.commands[launch].shape()];
  const Function& function = model.functions[shape.function];
  std::vector<std::string> values;
  for (const Argument& argument : model.arguments_of(launch)) {
    const std::string& name = inquiry.model.functions[shape.function].parameter(values.size()).name;
    std::string value = describe_argument(model, function, values.size(), argument);
    if (argument.form == Argument::Form::memory && argument.object)
      value += " of " + text::bytes(model.memory(argument.object).size);
    values.push_back(name.empty() ? value : fmt::format("{} = {}", name, value));
  }
  return fmt::format("{}({}), {}", function.name, text::join(values, ", "),
                     opencl::to_string(shape.size));
}

std::string_view type_noun(Type type) {
  constexpr std::string_view nouns[] = {"",       "platform",      "device",        "context",
                                        "queue",  "memory object", "sampler",       "program",
                                        "kernel", "event",         "command buffer"};
  if (type == Type::pointer) return "pointer";
  return trace::is_handle(type) ? nouns[static_cast<size_t>(type)] : "memory object";
}

Occurrence occurrence_of(const Model& model, CallId call) {
  return {call, model.calls[call].command()};
}

bool finished(Inquiry& inquiry, CommandId id) {
  const Command& command = inquiry.model.commands[id];
  return command.completed_by || command.status <= CL_COMPLETE || inquiry.order().observed(id) ||
         inquiry.model.run_time(id);
}

bool is_last_act(const Model& model, CallId id) {
  return std::all_of(model.calls.begin() + id.index() + 1, model.calls.end(), [](const Call& call) {
    return call.returned &&
           (call.action() == Action::release || call.api == Api::clGetProgramBuildInfo);
  });
}

bool has_gaps(const Model& model) { return model.run.has_gaps; }

std::string about_call(const Model& model, CallId call) {
  const Call& made = model.calls[call];
  const auto transfer = made.command() ? model.transfer_of(made.command()) : std::nullopt;
  const bool says_nothing =
      transfer ? transfer->bytes() == 0
               : made.object() && model.objects[made.object()].type <= Type::context;
  const bool is_result = made.action() == Action::create && accepted(made);
  const std::string words =
      is_result || says_nothing ? std::string(made.name()) : describe_call(model, call);
  return (words.starts_with("cl") ? words : text::capitalized(words)) + ": ";
}

void state_cause(const Model& model, Finding& finding, CallId id, Cause cause) {
  const Call& call = model.calls[id];
  std::string outcome, driver;
  if (!call.returned) {
    driver = "never-returned";
    outcome = "The call never returned.";
  } else if (accepted(call)) {
    driver = "accepted";
    outcome = "This driver accepted the call; another may refuse it, crash or give wrong results.";
  } else {
    driver = "refused";
    outcome =
        fmt::format("The driver returned {} ({}).", opencl::error_name(call.status), call.status);
  }
  finding.severity = Severity::error;
  finding.confidence = Confidence::certain;
  finding.headline = about_call(model, id) + cause.problem;
  finding.explanation = cause.detail.empty() ? outcome : outcome + " " + cause.detail;
  finding.remedy = cause.remedy + ".";
  finding.evidence = {{"cause", std::move(cause.id)}, {"driver", driver}};
  if (call.returned && !accepted(call)) {
    finding.evidence.emplace_back("error", opencl::error_name(call.status));
    finding.evidence.emplace_back("code", int64_t{call.status});
  }
  finding.evidence.insert(finding.evidence.end(), cause.evidence.begin(), cause.evidence.end());
}

void excuse_if_accepted(const Model& model, Finding& finding) {
  if (accepted(model.calls[finding.call]) && !crash_signal(model))
    finding.severity = Severity::warning;
}

void doubt_if_gaps(const Model& model, Finding& finding) {
  if (!has_gaps(model)) return;
  finding.severity = Severity::note;
  finding.confidence = Confidence::possible;
  finding.explanation +=
      " The trace has lost records, which may hold the calls that make this right.";
}

}  // namespace clwhy::diagnose::wrong
