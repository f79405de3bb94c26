// Stores that a kernel's source shows, to an argument whose flags forbid them.
#include <algorithm>

#include "diagnose/rules/wrong/arguments.hpp"
#include "model/kernels.hpp"

namespace clwhy::diagnose::wrong {

const Rule read_only_write{
    .id = "read-only-write",
    .symptom = "A kernel stores to a buffer that was created read-only",
    .background =
        "CL_MEM_READ_ONLY promises that no kernel writes the buffer; the host still may. Many "
        "drivers ignore the flag, so the program works there. Others keep a stale copy, do not "
        "bring the buffer back from the device, or fault.",
    .fix = "Create the buffer with CL_MEM_READ_WRITE, or remove the store.",
    .limits =
        "It finds the store in the kernel's source, and cannot tell whether a store under a "
        "condition really ran.",
    .example = "example-mistakes read-only-write",
    .remedy = Remedy::correct_call};

namespace {

void describe_read_only_write(const Model& model, Finding& finding, CommandId launch,
                              size_t index) {
  const Function& function = *model.function_of(launch);
  const kernel::Parameter& parameter = function.parameter(index);
  const kernel::Use& store =
      parameter.writes.when >= parameter.atomics.when ? parameter.writes : parameter.atomics;
  const auto arguments = model.arguments_of(launch);
  const ObjectId memory = arguments[index].object;
  const bool always = store.when == kernel::Use::When::every_path;
  finding.severity = Severity::error;
  finding.confidence = always ? Confidence::certain : Confidence::likely;
  finding.headline = fmt::format("`{}` stores to {}, which is CL_MEM_READ_ONLY", function.name,
                                 name_object(model, memory));
  finding.explanation =
      fmt::format("It gets {} as {}. The result is undefined, though many drivers ignore the flag.",
                  describe_object(model, memory), name_parameter(function, index));
  finding.remedy = fmt::format(
      "create it with CL_MEM_READ_WRITE ({}). The flag says what kernels "
      "may do, not the host.",
      locate(model, model.objects[memory].created));
  if (!store.where.empty()) finding.kernel_site = kernel_site(model, function, store.where[0]);
  finding.evidence = {{"buffer", name_object(model, memory)},
                      {"buffer_site", locate(model, model.objects[memory].created)},
                      {"argument", whole(index)}};
  if (always || std::ranges::count(arguments, memory, &Argument::object) == 1) return;
  finding.severity = Severity::warning;
  finding.confidence = Confidence::possible;
  finding.explanation +=
      " The store is under a condition and the buffer is passed twice, so it may only stand in for "
      "an output that this launch skips.";
}

}  // namespace

void find_read_only_writes(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  check_arguments(model, [&](CommandId launch, const Function& function, size_t index,
                             const Argument& argument) {
    const kernel::Parameter& parameter = function.parameter(index);
    if (parameter.kind != kernel::Parameter::Kind::buffer || !parameter.changes() ||
        !is_memory(model, argument) || !(model.memory(argument.object).flags & CL_MEM_READ_ONLY))
      return false;
    inquiry.groups.add(
        read_only_write, {model.commands[launch].call, launch},
        [&model, launch, index](Finding& finding, const Occurrence&) {
          describe_read_only_write(model, finding, launch, index);
        },
        key_of_parameter(function, index));
    return true;
  });
}

}  // namespace clwhy::diagnose::wrong
