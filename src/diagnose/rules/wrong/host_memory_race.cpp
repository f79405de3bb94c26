// The search is that of race.cpp; these are the conflicts that it finds behind host pointers.
#include "diagnose/rules/wrong/conflict.hpp"
#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

const Rule host_memory_race{
    .id = "host-memory-race",
    .symptom = "A transfer's host memory is reused before the transfer is complete",
    .background =
        "A non-blocking read or write owns its host memory until its command is complete. If "
        "another "
        "command that is not ordered after it uses the same bytes, and one of the two writes them, "
        "the "
        "result depends on timing: an upload may send what a download has half replaced.\n\n"
        "Touching the memory from host code too early is the same mistake. Only commands are in "
        "the trace of `clwhy run`; `clwhy check` finds that too, as early-host-access.",
    .remedy = Remedy::order_commands,
    .relation = Relation::races};

void describe_host_memory_race(Inquiry& inquiry, Finding& finding, const Conflict& conflict) {
  const Model& model = inquiry.model;
  finding.headline = text::capitalized(fmt::format(
      "{} reuses the host memory of {}", describe_command(model, conflict.later.command),
      describe_command(model, conflict.earlier.command)));
  finding.explanation = fmt::format(
      "They share {} at {:#x}: {}, and {}.",
      text::bytes(conflict.overlap_end() - conflict.overlap_begin()), conflict.overlap_begin(),
      describe_side(inquiry, conflict.earlier), describe_side(inquiry, conflict.later));
  finding.remedy = ordering_remedy(model, conflict) + " Or give each transfer its own host memory.";
}

}  // namespace clwhy::diagnose::wrong
