#include <fmt/core.h>

#include "diagnose/rules/stall/stall.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::stall {
namespace {

// A thread did the work if it ran for these shares of its time on a core, of the call, and of the
// command's run.
constexpr double min_busy_share = 0.75, min_call_share = 0.1, min_run_share = 0.125;

void describe_inline(Finding& finding, const Stall& stall) {
  const CommandId ran = stall.command ? stall.command : stall.earlier.last;
  const std::optional<Duration> run = stall.model.run_time(ran);
  finding.explanation =
      fmt::format("{} runs commands on the calling thread: {} {} inside the call.",
                  stall.model.device_of(ran)->name, describe_command(stall.model, ran),
                  run ? "ran for " + text::duration(*run) : "was completed");
  finding.remedy =
      "choose a device that has worker threads (on PoCL, leave POCL_DEVICES unset), or enqueue "
      "from a thread that may block.";
  finding.confidence = run ? Confidence::certain : Confidence::likely;
}

// Some drivers put the work off until a flush, and do it there.
bool ran_in_flush(const Stall& stall) {
  if (stall.call.action() != model::Action::flush || !stall.waited_for_device()) return false;
  const auto times = stall.model.times(stall.earlier.last);
  return stall.model.device_of(stall.earlier.last)->is_cpu && times &&
         times->start >= stall.call.begin && stall.cpu() >= times->run() / 2;
}

}  // namespace

const Rule inline_execution{.id = "inline-execution",
                            .symptom = "an enqueue runs its command on the calling thread",
                            .background =
                                "A CPU device without threads of its own, such as PoCL's `basic`, "
                                "has nobody else to run a command, so the enqueue or the "
                                "flush does. The call then lasts as long as the kernel, and the "
                                "clFinish after it is instant.\n\n"
                                "The rule needs a CPU device, a command that was complete when its "
                                "call returned, and a queue on which that is the rule "
                                "rather than chance.",
                            .remedy = Remedy::change_system,
                            .anywhere = true,
                            .measure = CostInterval::call};

bool find_inline_execution(const Stall& stall) {
  if (!stall.should_be_instant()) return false;
  const bool busy =
      stall.cpu() >= (stall.duration - stall.run_queue().value_or(Duration())) * min_busy_share &&
      stall.cpu() >= stall.duration * min_call_share;
  const bool always =
      stall.on_cpu() && stall.inquiry.work.runs_inline(stall.model.commands[stall.command].queue);
  // A lone launch can also finish within its call because the caller lost its core.
  const bool did_the_work =
      stall.own ? stall.cpu().value_or(stall.duration) >= stall.own->run() * min_run_share : busy;
  const bool ran_in_enqueue = stall.on_cpu() && stall.completed_in_call() && did_the_work &&
                              (always || (!stall.own && busy));
  if (!ran_in_enqueue && !ran_in_flush(stall)) return false;
  return stall.report(inline_execution,
                      {.cost = stall.duration, .change = Change::call_stops_waiting},
                      describe_inline);
}

}  // namespace clwhy::diagnose::stall
