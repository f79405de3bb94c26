#include <map>
#include <set>

#include "diagnose/rules/wrong/causes.hpp"
#include "diagnose/rules/wrong/misuse.hpp"

namespace clwhy::diagnose::wrong {

const Rule call_failed{
    .id = "call-failed",
    .symptom = "A call failed, or broke a rule that the driver did not check",
    .background =
        "One error code stands for many rules, so clwhy checks the call's own arguments against "
        "them and names the one that was broken. Where it finds none, it gives the code's meaning. "
        "Some mistakes are reported even if this driver lets them through, because the next may "
        "not.\n\n"
        "A program that ignores a failure passes on the NULL that it got, and then one call fails "
        "after another. Only the first gets a finding, which counts the rest. A failure that the "
        "program expects and works around is a note.",
    .fix = "Change the argument that the finding names, and check the call's result.",
    .limits =
        "One NULL looks like another, so a second mistake may show only after you correct the "
        "first. If the driver accepts them, a region outside an image, an overlapping copy within "
        "one, contradictory flags and a struct argument of the wrong size go unreported.",
    .evidence =
        "As for every bad call, `driver` is `refused`, `accepted` or `never-returned`, and a "
        "refused call has `error` and `code`. `consequence_count` counts the later failures, and "
        "`consequences` lists the first. `cause` is `error-code` where only the code's meaning is "
        "known, or one of these:\n\n"
        "Handles: `null-handle`, `not-a-handle`, `wrong-type`, `other-context`. Arguments: "
        "`argument-index`, `argument-size`, `argument-value`.\n\n"
        "Transfers: `out-of-range`, `zero-size`, `no-region`, `row-pitch`, `slice-pitch`, "
        "`null-pointer`, `host-access`, `fill-pattern`, `copy-overlap`, `not-mapped`, "
        "`image-format`, `exclusive-flags`.\n\n"
        "Creation: `allocation-too-large`, `out-of-memory`, `host-pointer`, "
        "`misaligned-sub-buffer`, `parent-not-a-buffer`, `wider-access`, `image-too-large`, "
        "`svm-unsupported`, `kernel-name`, `stale-binary`, `not-built`, `kernels-attached`, "
        "`queue-properties`.\n\n"
        "Others: `failed-prerequisite`, `cancelled`, `possible-fault`, `empty-wait`, `set-twice`, "
        "`event-status`, `answer-too-long`, `after-exit`.",
    .example = "example-mistakes out-of-range",
    .remedy = Remedy::correct_call};

namespace {

MaybeCause cause_of_call(Inquiry& inquiry, CallId call, const CallDetail& detail) {
  if (MaybeCause cause = cause_of_creation(inquiry.model, call, detail)) return cause;
  if (MaybeCause cause = cause_of_transfer(inquiry.model, call, detail)) return cause;
  if (MaybeCause cause = cause_of_argument(inquiry, call, detail)) return cause;
  return cause_of_other_call(inquiry, call, detail);
}

Cause plain_cause(const Call& call, const CallDetail* detail) {
  const std::string_view meaning = opencl::error_meaning(call.status);
  Cause cause{"error-code",
              meaning.empty() ? "it failed with a code of the vendor's own" : std::string(meaning),
              fmt::format("see when {} returns {} in its reference page", call.name(),
                          opencl::error_name(call.status))};
  if (detail && call.action() == Action::query && detail->argument("name") &&
      !detail->input("name"))
    cause.detail = fmt::format("It asked for property {:#x}.", detail->argument("name"));
  return cause;
}

void describe_failure(const Model& model, Finding& finding, CallId call, Cause cause) {
  add_live_total(model, call, cause);
  state_cause(model, finding, call, cause);
  if (cause.id == "possible-fault") finding.confidence = Confidence::possible;
  if (cause.id == "answer-too-long" || (cause.id == "cancelled" && !is_given_up_on(model, call))) {
    finding.severity = Severity::warning;
    return;
  }
  if (!model.calls[call].returned || !is_probe(model, call)) return;
  finding.severity = Severity::note;
  finding.explanation += " This looks like a probe for what the system supports.";
  finding.remedy = "nothing, if the program expects this answer.";
  finding.minor = true;
}

Cause best_cause(Inquiry& inquiry, CallId call) {
  if (failed_after_exit(inquiry.model, call))
    return {
        "after-exit", "it came while the process was exiting",
        "release OpenCL objects before main returns, or leave them to the system; not from a DLL's "
        "static destructor or DllMain",
        "Windows had ended the driver's threads and was unloading libraries, so OpenCL may have "
        "been gone."};
  const CallDetail* detail = inquiry.model.detail(call);
  const MaybeCause cause = detail ? cause_of_call(inquiry, call, *detail) : MaybeCause();
  return cause ? *cause : plain_cause(inquiry.model.calls[call], detail);
}

void report_failure(Inquiry& inquiry, CallId call, uint64_t key) {
  const auto describe = [&inquiry](Finding& finding, const Occurrence& worst) {
    describe_failure(inquiry.model, finding, worst.call, best_cause(inquiry, worst.call));
  };
  inquiry.groups.add(call_failed, occurrence_of(inquiry.model, call), describe, key);
}

// clSVMAlloc has no error code: it returns NULL.
void describe_empty_allocation(const Model& model, Finding& finding, CallId call) {
  const CallDetail& detail = *model.detail(call);
  const uint64_t flags = detail.argument("flags");
  const uint64_t needed =
      CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
      (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0) |
      (flags & CL_MEM_SVM_ATOMICS ? CL_DEVICE_SVM_ATOMICS : 0);
  const Device* device =
      device_with_most(model, detail.object("context"), CL_DEVICE_SVM_CAPABILITIES);
  const bool supported =
      device && !(needed & ~device->properties.number(CL_DEVICE_SVM_CAPABILITIES));
  Cause cause =
      cause_of_creation(model, call, detail)
          .value_or(
              supported
                  ? Cause{"out-of-memory",
                          "there is no room for another " + text::bytes(detail.argument("size")),
                          "release what is no longer needed, and check that the alignment is a "
                          "power of two"}
                  : Cause{"svm-unsupported", "the device does not have this kind of SVM",
                          "ask only for what CL_DEVICE_SVM_CAPABILITIES lists"});
  add_live_total(model, call, cause);
  state_cause(model, finding, call, cause);
  finding.explanation = "It returned NULL." + (cause.detail.empty() ? "" : " " + cause.detail);
  for (auto& [key, value] : finding.evidence)
    if (key == "driver") value = std::string("refused");
  if ((cause.id == "svm-unsupported" || cause.id == "zero-size") && !is_given_up_on(model, call))
    finding.severity = Severity::note;
}

void report_empty_allocations(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  std::set<CallId> calls;
  for (const auto& [call, detail] : model.details)
    if (detail.api == Api::clSVMAlloc && !detail.value && accepted(model.calls[call]))
      calls.insert(call);
  for (const CallId call : calls)
    if (inquiry.claim(call))
      inquiry.groups.add(call_failed, {call}, [&model](Finding& finding, const Occurrence& worst) {
        describe_empty_allocation(model, finding, worst.call);
      });
}

void describe_handle(Inquiry& inquiry, Finding& finding, const Misuse& misuse) {
  const Call& call = inquiry.model.calls[misuse.call];
  state_cause(inquiry.model, finding, misuse.call, cause_of_misuse(inquiry, misuse));
  // Clean-up code often releases what was never made, and ignores the answer.
  const bool harmless = misuse.problem == Misuse::Problem::null && call.action() == Action::release;
  if (call.returned && harmless) finding.severity = Severity::warning;
  if (misuse.problem == Misuse::Problem::null) excuse_if_accepted(inquiry.model, finding);
}

}  // namespace

void find_invalid_handles(Inquiry& inquiry) {
  report_misuses(
      inquiry, call_failed,
      [](Inquiry&, const Misuse& misuse) { return misuse.problem != Misuse::Problem::released; },
      describe_handle);
}

void find_failed_calls(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  // Only the first failures at a site keep their arguments; later ones are taken for repeats.
  std::map<std::tuple<SiteId, Api, int>, uint64_t> keys;
  for (const CallId id : model.failed_calls) {
    const Call& call = model.calls[id];
    // That one is `profiling-unavailable`.
    if (call.status == CL_PROFILING_INFO_NOT_AVAILABLE || !inquiry.claim(id)) continue;
    uint64_t& key = keys[{call.site, call.api, call.status}];
    if (!key || model.detail(id)) {
      const size_t cause = std::hash<std::string>()(best_cause(inquiry, id).id);
      key = uint64_t{1} << 62 | uint64_t{static_cast<uint32_t>(cause)} << 16 |
            static_cast<uint16_t>(call.status);
    }
    report_failure(inquiry, id, key);
  }
  report_empty_allocations(inquiry);
  for (const CallId id : model.unreturned_calls) {
    const CallDetail* detail = model.detail(id);
    if (detail && !has_gaps(model) && cause_of_call(inquiry, id, *detail) && inquiry.claim(id))
      report_failure(inquiry, id, 0);
  }
}

}  // namespace clwhy::diagnose::wrong
