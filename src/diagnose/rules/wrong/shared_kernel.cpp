#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

const Rule shared_kernel{
    .id = "shared-kernel",
    .symptom = "Another thread sets a kernel's argument between one thread's set and its enqueue",
    .background =
        "Arguments are state of the kernel object, and an enqueue takes whatever they are at that "
        "moment. If two threads set arguments on one object without a lock that spans both the "
        "sets "
        "and the enqueue, one launches with the other's values. clSetKernelArg is also the one "
        "call "
        "that is not thread-safe on a shared object.\n\n"
        "One kernel object with several launches in flight is legal: each keeps the values that it "
        "was "
        "enqueued with.",
    .remedy = Remedy::order_commands};

namespace {

void describe_shared_kernel(Inquiry& inquiry, Finding& finding, const Overwrite& overwrite) {
  const Model& model = inquiry.model;
  const CommandId launch = model.calls[overwrite.launch].command();
  const FunctionId function = model.shapes[model.commands[launch].shape()].function;
  const std::string argument = argument_name(inquiry, function, overwrite.index);
  const std::string own = describe_thread(model, model.calls[overwrite.own].thread);
  const std::string other = describe_thread(model, model.calls[overwrite.other].thread);
  finding.severity = overwrite.changed ? Severity::error : Severity::warning;
  finding.confidence = overwrite.changed ? Confidence::likely : Confidence::possible;
  finding.headline = fmt::format("{} was launched with another thread's {}",
                                 describe_command(model, launch), argument);
  finding.explanation = fmt::format(
      "{} set it at {}. Before its enqueue, {} set it on the same kernel object at {}, {}.",
      text::capitalized(own), describe_site(model, overwrite.own), other,
      describe_site(model, overwrite.other),
      overwrite.changed ? "to a different value, which the launch used"
                        : "this time to the same value");
  finding.remedy =
      "give each thread its own kernel object (clCreateKernel or clCloneKernel), or hold one "
      "lock from the first clSetKernelArg until the enqueue returns.";
  finding.evidence = {{"argument", argument},
                      {"thread", own},
                      {"other_thread", other},
                      {"set_site", describe_site(model, overwrite.own)},
                      {"other_site", describe_site(model, overwrite.other)},
                      {"value_changed", overwrite.changed}};
  doubt_if_gaps(model, finding);
}

}  // namespace

void find_shared_kernels(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  for (const Overwrite& overwrite : model.overwrites)
    inquiry.groups.add(
        shared_kernel, occurrence_of(model, overwrite.launch),
        [&inquiry, &overwrite](Finding& finding, const Occurrence&) {
          describe_shared_kernel(inquiry, finding, overwrite);
        },
        overwrite.changed);
}

}  // namespace clwhy::diagnose::wrong
