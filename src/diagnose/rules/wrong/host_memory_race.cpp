// The search is that of race.cpp; these are the conflicts that it finds behind host pointers.
#include "diagnose/rules/wrong/conflict.hpp"
#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

const Rule host_memory_race{
    .id = "host-memory-race",
    .symptom = "A transfer's host memory is reused before the transfer is complete",
    .background =
        "A non-blocking read or write owns its host memory until its command is complete. If "
        "another command uses the same bytes meanwhile, and one of the two writes them, the result "
        "depends on timing. An upload may send what a download has half replaced.",
    .fix = "Order the two commands with an event, or give each its own host memory.",
    .limits =
        "It sees only commands. For host code that touches the memory too early, use `clwhy "
        "check`, which reports `early-host-access`.",
    .example = "example-mistakes host-memory-race",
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
