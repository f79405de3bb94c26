#include "diagnose/rules/kernel/faults.hpp"
#include "trace/host_faults.hpp"

namespace clwhy::diagnose::in_kernel {

const Rule early_host_access{
    .id = "early-host-access",
    .symptom = "The program touches memory that a transfer still owns, or a mapping that is gone",
    .background =
        "A non-blocking call returns before the driver has moved the data. Until you have waited "
        "for the command, you may not use the target of a read or the pointer of a map, nor change "
        "the source of a write. A mapping ends with the call that enqueues its unmap. The mistake "
        "often does no harm on one machine, and shows on another or under load.",
    .fix =
        "Wait for the command first, or make the call blocking. Give each pending write its own "
        "memory, and unmap only after the last use.",
    .limits =
        "A change to a write's source is found by a hash. All else needs the processor's "
        "watchpoints, which cover only the first, middle and last words and one more, and only in "
        "the thread that made the call. Watchpoints need Linux on x86-64, and either root or "
        "`kernel.perf_event_paranoid` at 2 or less; in Docker, add `--cap-add PERFMON`. The "
        "summary lists what was left out under \"Not checked\".",
    .evidence =
        "`cause` is `pending-read`, `pending-write`, `pending-map` or `unmapped`. `access_site` is "
        "the line that touched the memory, where that is known.",
    .remedy = Remedy::order_commands};

namespace {

using trace::HostEvidence;
using trace::HostRole;

struct HostWording {
  const char *cause, *headline, *why, *remedy;
};

// In the order of HostRole.
constexpr HostWording host_wordings[] = {
    {"pending-read", "The program uses the target of {} too early",
     "does not block, and the program had not yet waited for it. So the memory may still hold its "
     "old contents, or the read may overwrite what the program stores.",
     "wait for the read before that line, with clWaitForEvents or clFinish, or make it blocking."},
    {"pending-write", "The program changes the source of {} too early",
     "does not block, and the program had not yet waited for it. So the device may get the old "
     "contents, the new ones or a mix.",
     "wait for the write before changing or freeing its source, make it blocking, or give each "
     "write memory of its own."},
    {"pending-map", "The program uses the pointer of {} too early",
     "does not block, and the program had not yet waited for it. So the memory may not hold the "
     "buffer's contents yet.",
     "wait for the map before that line, with clWaitForEvents or clFinish, or make it blocking."},
    {"unmapped", "The program uses a mapping after {}",
     "had ended the mapping. That works where the device shares the host's memory. Elsewhere the "
     "pointer leads to stale data, or to none.",
     "unmap after the last use of the pointer, or map the memory again."}};

void describe_host_access(const Model& model, Finding& finding, const KernelFault& fault) {
  const HostWording& words = host_wordings[fault.c];
  const auto evidence = static_cast<HostEvidence>(fault.d);
  const model::CallId call = model.commands[fault.command].call;
  finding.severity = Severity::error;
  finding.confidence = fault.flags & flag::unproven ? Confidence::likely : Confidence::certain;
  finding.headline =
      fmt::format(fmt::runtime(words.headline), describe_command(model, fault.command));
  finding.remedy = words.remedy;
  finding.evidence = {{"cause", std::string(words.cause)},
                      {"size_bytes", static_cast<int64_t>(fault.size)}};
  std::string seen = fmt::format(
      "The source was {} between the enqueue and the wait, at a line that is not known.",
      evidence == HostEvidence::freed ? "freed" : "changed");
  if (evidence == HostEvidence::watchpoint) {
    const std::string site = describe_site(model, model::SiteId(fault.a));
    seen = fmt::format(
        "At {}, the program {} that memory, in the word at byte {}.", site,
        static_cast<HostRole>(fault.c) == HostRole::source ? "changed" : "read or wrote", fault.b);
    finding.evidence.emplace_back("access_site", site);
    finding.evidence.emplace_back("offset_bytes", static_cast<int64_t>(fault.b));
  }
  finding.explanation = fmt::format("{} The {} at {} {}", seen, model.calls[call].name(),
                                    describe_site(model, call), words.why);
}

}  // namespace

void find_early_host_accesses(const Model& model, std::vector<Finding>& findings) {
  std::vector<const KernelFault*> faults;
  for (const KernelFault& fault : model.checks.faults)
    if (fault.kind == trace::host_fault && fault.c < std::size(host_wordings))
      faults.push_back(&fault);
  // The first of a group is told, so those that name a line go first.
  std::ranges::stable_sort(faults, {}, [](const KernelFault* fault) { return fault->d; });
  FindingGroups groups(model);
  for (const KernelFault* fault : faults)
    groups.add(
        early_host_access, {model.commands[fault->command].call, fault->command},
        [&model, fault](Finding& finding, const Occurrence&) {
          describe_host_access(model, finding, *fault);
        },
        fault->c);
  groups.finish(findings);
}

}  // namespace clwhy::diagnose::in_kernel
