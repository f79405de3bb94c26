#include "diagnose/rules/wrong/misuse.hpp"

namespace clwhy::diagnose::wrong {

const Rule invalid_wait_list{
    .id = "invalid-wait-list",
    .symptom = "A wait list's count and pointer disagree, or an entry is no usable event",
    .background =
        "An empty wait list is a count of 0 with a NULL pointer. Any other has a positive count, "
        "and that many events of the queue's own context. Drivers differ widely on a bad one: some "
        "return CL_INVALID_EVENT_WAIT_LIST without saying which entry is wrong, some accept it, "
        "and some crash.",
    .fix =
        "Pass the start of your stored events, and count only the entries that are filled. Do not "
        "just drop the list, since that usually leaves a race.",
    .limits =
        "In a recording that began mid-run, or after records were lost, an unknown handle is not "
        "reported.",
    .evidence =
        "`cause` is `count-without-list`, `list-without-count`, `unreadable-list`, `null-handle`, "
        "`not-a-handle`, `wrong-type` or `other-context`.",
    .example = "example-mistakes past-the-end",
    .remedy = Remedy::correct_call};

namespace {

void describe_wait_list(Inquiry& inquiry, Finding& finding, const Misuse& misuse) {
  const Model& model = inquiry.model;
  Cause cause = cause_of_misuse(inquiry, misuse);
  uint64_t bad = 0;
  for (const Misuse& one : misuses_between(model, misuse.call, misuse.call))
    bad += one.parameter == misuse.parameter;
  if (const CallDetail* detail = model.detail(misuse.call)) {
    const uint64_t count = static_cast<uint32_t>(detail->argument("count"));
    cause.evidence.emplace_back("list_count", whole(count));
    if (bad > 1)
      cause.detail += fmt::format("{}Of its {} entries, {} are bad.",
                                  cause.detail.empty() ? "" : " ", count, bad);
  }
  state_cause(model, finding, misuse.call, cause);
}

}  // namespace

void find_invalid_wait_lists(Inquiry& inquiry) {
  report_misuses(
      inquiry, invalid_wait_list,
      [](Inquiry& run, const Misuse& misuse) { return is_in_wait_list(run.model, misuse); },
      describe_wait_list);
}

}  // namespace clwhy::diagnose::wrong
