#include <fmt/core.h>

#include "diagnose/rules/stall/stall.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::stall {
namespace {

bool kernel_prints(const Stall& stall) {
  const model::Function& function = *stall.model.function_of(stall.command);
  const kernel::Use& prints = function.facts.features[kernel::Kernel::prints];
  return prints.shown();
}

void describe_printf(Finding& finding, const Stall& stall) {
  finding.explanation = fmt::format(
      "{} calls printf, and the driver collects its output before the enqueue returns. So the call "
      "waited for all "
      "earlier work and then for the kernel itself{}.",
      describe_command(stall.model, stall.command),
      stall.own ? fmt::format(", which ran for {} inside it", text::duration(stall.own->run()))
                : "");
  finding.remedy =
      "remove the printf or put it behind a macro that is off; to keep the values, write them to a "
      "buffer.";
  finding.confidence = stall.completed_in_call() ? Confidence::certain : Confidence::possible;
  finding.evidence.emplace_back("complete_at_return", stall.completed_in_call());
}

}  // namespace

const Rule printf_launch{
    .id = "printf-launch",
    .symptom = "An enqueue lasts until its kernel has run, because the kernel calls printf",
    .background =
        "Some drivers, NVIDIA's among them, launch a kernel that can call printf synchronously. "
        "They do so on every launch, even if nothing is printed. The enqueue then lasts for all "
        "the earlier work plus the kernel's own run.",
    .fix = "Remove the printf, or put it behind a macro that is off.",
    .limits =
        "clwhy looks for the printf in the kernel's source, so it misses one in a program that "
        "came as SPIR-V or as a binary.",
    .example = "example-stalls printf",
    .remedy = Remedy::edit_kernel,
    .measure = CostInterval::call,
    .repro = {.kernel_output = true}};

bool find_printf_launch(const Stall& stall) {
  if (stall.is_brief() || !stall.is(CommandKind::launch)) return false;
  const bool status_unknown = !stall.own && !(stall.evidence && stall.evidence->own_status);
  if (!(stall.completed_in_call() || (status_unknown && !stall.on_cpu())) || !kernel_prints(stall))
    return false;
  return stall.report(printf_launch, stall.waiting(), describe_printf);
}

}  // namespace clwhy::diagnose::stall
