#include "diagnose/rules/kernel/faults.hpp"

namespace clwhy::diagnose::in_kernel {

const Rule barrier_divergence{
    .id = "barrier-divergence",
    .symptom = "Only some work-items of a group reach a barrier",
    .background =
        "Every work-item of a group must reach the same barrier, equally often. If some return "
        "early or branch around it, a GPU may hang or let the others through too soon. A CPU's "
        "compiler makes the whole group follow its first work-item, so the others run code that "
        "they should have skipped.",
    .fix =
        "Move the barrier out of the condition. In place of an early return, put the work under an "
        "`if` and let every work-item go on to the barrier.",
    .limits =
        "It sees only the paths of this run. If it cannot tell that any work-item went on to the "
        "barrier, the finding is a warning.",
    .remedy = Remedy::edit_kernel};

namespace {

void describe_divergence(const Model& model, Finding& finding, Faults faults) {
  const KernelFault& fault = *faults[0];
  if (fault.other_place.line) finding.kernel_site = site_of(model, fault, fault.other_place);
  finding.headline =
      fmt::format("Only some work-items of {} reach this barrier", kernel_of(model, fault));
  finding.explanation =
      fmt::format("Work-items {} and {} are in one group, and go different ways at `{}` ({}):{}",
                  item_text(model, fault, fault.other_item.value_or(fault.item)),
                  item_text(model, fault, fault.item), fault.place.expression,
                  where(model, fault, fault.place), quote(model, fault, fault.place));
  finding.explanation.pop_back();
  finding.remedy =
      "let every work-item reach the barrier. Put the condition around the loads and stores alone, "
      "and give a loop the same number of rounds in the whole group.";
  finding.evidence.emplace_back("other_kernel_site", where(model, fault, fault.place));
  if (!(fault.flags & flag::unproven)) return;
  finding.severity = Severity::warning;
  finding.confidence = Confidence::possible;
  finding.explanation += "\nThe check cannot tell whether any of them then went on to the barrier.";
}

}  // namespace

void find_divergent_barriers(const Model& model, std::vector<Finding>& findings) {
  // After one, the work-items are out of step at every other.
  fold(model, barrier_divergence,
       {.kinds = {Fault::divergence},
        .key = [](const KernelFault&) { return "any"; },
        .rank = [](const KernelFault& fault) { return (fault.flags & flag::unproven) != 0; },
        .describe = describe_divergence},
       findings);
}

}  // namespace clwhy::diagnose::in_kernel
