#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/stall/stall.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::stall {
namespace {

void describe_descheduled(Finding& finding, const Stall& stall, Duration off_core) {
  finding.explanation = fmt::format(
      "The driver was not slow: for {} of that, the thread was ready to run and the system gave "
      "its core to others.{}",
      text::duration(off_core),
      stall.on_cpu() ? " On a CPU device, the driver's own workers compete for the cores." : "");
  finding.remedy = stall.on_cpu() ? "leave a core free: run fewer threads or other programs, or "
                                    "use a sub-device with fewer compute units."
                                  : "leave a core free for this thread: run fewer threads or other "
                                    "programs, or raise its priority.";
  if (stall.on_cpu()) finding.gain = "That is if the workers lose nothing by it.";
  finding.confidence = Confidence::certain;
  // Any busy machine does this now and then.
  const bool substantial = finding.cost >= 20 * noticeable &&
                           finding.cost * 10.0 >= stall.model.run.end.time_since_epoch();
  finding.severity = substantial ? Severity::warning : Severity::note;
}

}  // namespace

const Rule descheduled = {
    "descheduled", "a call is slow because its thread had no core to run on",
    "When more threads want to run than there are cores, the system takes the core from the caller "
    "in the middle of a call. On a "
    "CPU device an enqueue invites this, since it wakes the workers that then run the kernel.\n\n"
    "The rule reads the thread's run-queue delay from Linux's schedstat, and needs it to cover "
    "most of the call.",
    true};

bool find_descheduled(const Stall& stall, bool wholly) {
  const Duration off_core = stall.run_queue().value_or(Duration());
  if (!stall.should_be_instant() || off_core < stall.duration / 2) return false;
  if (wholly && stall.duration - off_core > std::max(noticeable, stall.duration / 20)) return false;
  return stall.report(descheduled, {.cost = off_core, .change = Change::call_shorter},
                      [off_core](Finding& finding, const Stall& worst) {
                        describe_descheduled(finding, worst, off_core);
                      });
}

}  // namespace clwhy::diagnose::stall
