#include <algorithm>

#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

const Rule unset_argument{
    .id = "unset-argument",
    .symptom = "A kernel is launched before all its arguments are set",
    .background =
        "Every argument must be set with clSetKernelArg before the first launch, `local` ones "
        "included. Arguments belong to a kernel object, not to the function, so a second "
        "clCreateKernel starts with none.",
    .fix =
        "Set the arguments that the finding names. If the code seems to set them all, check each "
        "call's result: a clSetKernelArg that fails sets nothing.",
    .limits =
        "It cannot tell that an argument still has the value of an earlier launch by mistake.",
    .example = "example-mistakes unset-argument",
    .remedy = Remedy::correct_call};

namespace {

std::vector<size_t> unset_indexes(const Model& model, CommandId launch) {
  const auto arguments = model.arguments_of(launch);
  constexpr uint32_t most_parameters = 4096;  // only a damaged trace has more
  std::vector<size_t> unset;
  for (size_t i = 0;
       i < std::min(model.function_of(launch)->parameter_count.value_or(0), most_parameters); i++)
    if (i >= arguments.size() || arguments[i].form == Argument::Form::unset) unset.push_back(i);
  return unset;
}

// The refused clSetKernelArg that should have set one of them, if any.
CallId refused_setting(const Model& model, CommandId launch, const std::vector<size_t>& unset) {
  const Command& command = model.commands[launch];
  if (!command.arguments) return {};
  for (const CallId id : model.failed_calls) {
    if (id > command.call) break;
    const Call& call = model.calls[id];
    if (call.action() != Action::set_argument) continue;
    if (call.object() != model.argument_sets[command.arguments].kernel) continue;
    const CallDetail* detail = model.detail(id);
    if (detail && std::count(unset.begin(), unset.end(), detail->argument("index"))) return id;
  }
  return {};
}

void describe_unset(Inquiry& inquiry, Finding& finding, const Occurrence& worst) {
  const Model& model = inquiry.model;
  const FunctionId function = model.shapes[model.commands[worst.command].shape()].function;
  const std::vector<size_t> unset = unset_indexes(model, worst.command);
  std::vector<std::string> names;
  for (const size_t index : unset) names.push_back(argument_name(inquiry, function, index));
  Cause cause{"unset-argument", "an argument was never set",
              "set every argument before the launch"};
  if (!names.empty()) {
    cause.problem = text::join_and(names) + (names.size() == 1 ? " was" : " were") + " never set";
    cause.remedy =
        fmt::format("call clSetKernelArg for {} before the launch", text::join_and(names));
    cause.detail =
        fmt::format("The kernel takes {}.",
                    text::count(model.functions[function].parameter_count.value_or(0), "argument"));
  }
  if (const CallId refused = refused_setting(model, worst.command, unset)) {
    cause.detail +=
        fmt::format(" The clSetKernelArg at {} failed with {}, and so set nothing.",
                    locate(model, refused), opencl::error_name(model.calls[refused].status));
    cause.remedy = "correct that call, and check what clSetKernelArg returns";
  }
  cause.evidence = {{"arguments", names}};
  state_cause(model, finding, worst.call, cause);
  if (model.calls[worst.call].status == CL_INVALID_KERNEL_ARGS) return;
  finding.confidence = Confidence::likely;
  // An extension that clwhy does not know may have set it.
  excuse_if_accepted(model, finding);
  doubt_if_gaps(model, finding);
}

bool lacks_an_argument(const Model& model, const Arguments& arguments) {
  if (!arguments.kernel || !model.objects[arguments.kernel].created) return false;
  const auto count = model.functions[model.function_of_kernel(arguments.kernel)].parameter_count;
  const auto values = model.argument_values[arguments.values];
  const auto is_unset = [](const Argument& value) { return value.form == Argument::Form::unset; };
  return count &&
         (values.size() < *count || std::any_of(values.begin(), values.begin() + *count, is_unset));
}

}  // namespace

void find_unset_arguments(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  ArgumentsId checked;
  bool lacking = false;
  for (const Command& command : model.commands) {
    if (!command.shape()) continue;
    if (std::exchange(checked, command.arguments) != command.arguments)
      lacking = checked && lacks_an_argument(model, model.argument_sets[checked]);
    if (!lacking && command.kind != CommandKind::rejected) continue;
    const Call& call = model.calls[command.call];
    const bool all_seen = !model.processes[model.threads[call.thread].process].mid_run;
    if (call.status != CL_INVALID_KERNEL_ARGS &&
        !(lacking && all_seen && call.status == CL_SUCCESS))
      continue;
    if (!inquiry.claim(command.call)) continue;
    inquiry.groups.add(
        unset_argument, {command.call, model.commands.id_of(command)},
        [&inquiry](Finding& finding, const Occurrence& worst) {
          describe_unset(inquiry, finding, worst);
        },
        model.functions[model.shapes[command.shape()].function].name_index);
  }
}

}  // namespace clwhy::diagnose::wrong
