#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/stall/stall.hpp"
#include "diagnose/what_if/savings.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::stall {
namespace {

// Any busy machine takes a core away now and then; it is a warning from here on.
constexpr Duration serious_off_core = 20ms;
constexpr double serious_off_core_share = 0.1;  // of the run
constexpr double max_on_core_share = 0.05;      // of a call that was wholly off its core

bool weigh_off_core(Finding& finding, const Accounting& run) {
  const bool substantial =
      finding.cost >= serious_off_core && finding.cost >= serious_off_core_share * run.wall;
  finding.severity = substantial ? Severity::warning : Severity::note;
  return true;
}

// A call such as clSetKernelArg names no device.
bool shares_cores_with_workers(const Stall& stall) {
  return stall.device ? stall.on_cpu()
                      : std::ranges::any_of(stall.model.queues, [&](const model::Queue& queue) {
                          return queue.device && stall.model.device(queue.device).is_cpu;
                        });
}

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
  if (shares_cores_with_workers(stall))
    finding.gain =
        std::string(not_predicted) + "the workers would lose some of what this thread gains.";
  finding.confidence = Confidence::certain;
  weigh_off_core(finding, {stall.model.run.wall()});
}

}  // namespace

const Rule descheduled{
    .id = "descheduled",
    .symptom = "A call is slow because its thread had no core to run on",
    .background =
        "When more threads want to run than there are cores, the system may take the core away in "
        "the middle of a call. A few calls then take milliseconds, seemingly at random. On a CPU "
        "device an enqueue invites this, since it wakes the workers that run the kernel.",
    .fix = "Leave a core free for the thread that enqueues.",
    .limits =
        "It needs the scheduler's statistics, which Linux gives as `schedstat`, and cannot tell "
        "who took the core. On a CPU device it predicts no gain, because the driver's workers "
        "compete for the cores too.",
    .example = "example-stalls descheduled",
    .remedy = Remedy::change_system,
    .anywhere = true,
    .measure = CostInterval::call,
    .weigh = weigh_off_core};

bool find_descheduled(const Stall& stall) {
  const Duration off_core = stall.run_queue().value_or(Duration());
  if (stall.is_brief() || !stall.should_be_instant() || off_core < stall.duration / 2) return false;

  return stall.report(descheduled, {.cost = off_core, .change = Change::call_shorter},
                      [off_core](Finding& finding, const Stall& worst) {
                        describe_descheduled(finding, worst, off_core);
                      });
}

bool find_wholly_descheduled(const Stall& stall) {
  return stall.duration - stall.run_queue().value_or(Duration()) <=
             std::max(noticeable, scaled(stall.duration, max_on_core_share)) &&
         find_descheduled(stall);
}

}  // namespace clwhy::diagnose::stall
