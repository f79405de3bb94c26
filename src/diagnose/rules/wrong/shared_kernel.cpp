#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

const Rule shared_kernel{
    .id = "shared-kernel",
    .symptom = "Another thread sets a kernel's argument between one thread's set and its enqueue",
    .background =
        "Arguments are state of the kernel object, and an enqueue takes whatever they are at that "
        "moment. If two threads set arguments on one object, one of them launches with the other's "
        "values.\n\n"
        "It is fine for one kernel object to have several launches in flight, since each keeps the "
        "values that it was enqueued with. It is also fine for one thread to set an argument for "
        "another to launch.",
    .fix =
        "Give each thread its own kernel object, or hold one lock from the first clSetKernelArg "
        "until the enqueue returns.",
    .limits =
        "Your locks are invisible, so it reports only the interleavings that happened in this run.",
    .example = "example-mistakes shared-kernel",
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

using LastLaunches = std::map<std::pair<ThreadId, ObjectId>, CallId>;

// A thread that sets an argument and launches nothing with it has set it for another thread. The
// lock or join between them is not in the trace, but calls that overlap prove that there is none.
bool is_hand_off(const Model& model, const LastLaunches& last_launches,
                 const Overwrite& overwrite) {
  const Call& other = model.calls[overwrite.other];
  if (model.calls[overwrite.own].end > other.begin ||
      other.end > model.calls[overwrite.launch].begin)
    return false;
  const auto last = last_launches.find({other.thread, other.object()});
  return last == last_launches.end() || last->second < overwrite.other;
}

}  // namespace

void find_shared_kernels(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  if (model.overwrites.empty()) return;
  LastLaunches last_launches;
  for (const Command& command : model.commands)
    if (command.is_launch && command.arguments)
      last_launches[{model.calls[command.call].thread,
                     model.argument_sets[command.arguments].kernel}] = command.call;
  for (const Overwrite& overwrite : model.overwrites)
    if (!is_hand_off(model, last_launches, overwrite))
      inquiry.groups.add(
          shared_kernel, occurrence_of(model, overwrite.launch),
          [&inquiry, &overwrite](Finding& finding, const Occurrence&) {
            describe_shared_kernel(inquiry, finding, overwrite);
          },
          overwrite.changed);
}

}  // namespace clwhy::diagnose::wrong
