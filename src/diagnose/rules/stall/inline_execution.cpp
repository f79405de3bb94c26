#include <fmt/core.h>

#include "diagnose/rules/stall/stall.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::stall {
namespace {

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

const Rule inline_execution = {"inline-execution",
                               "an enqueue runs its command on the calling thread",
                               "A CPU device without threads of its own, such as PoCL's `basic`, "
                               "has nobody else to run a command, so the enqueue or the "
                               "flush does. The call then lasts as long as the kernel, and the "
                               "clFinish after it is instant.\n\n"
                               "The rule needs a CPU device, a command that was complete when its "
                               "call returned, and a queue on which that is the rule "
                               "rather than chance.",
                               true};

bool find_inline_execution(const Stall& stall) {
  if (!stall.should_be_instant()) return false;
  const bool busy =
      stall.cpu() >= (stall.duration - stall.run_queue().value_or(Duration())) * 3 / 4 &&
      stall.cpu() >= stall.duration / 10;
  const bool always =
      stall.on_cpu() && stall.inquiry.work.runs_inline(stall.model.commands[stall.command].queue);
  // A lone launch can also finish within its call because the caller lost its core.
  const bool did_the_work =
      stall.own ? stall.cpu().value_or(stall.duration) >= stall.own->run() / 8 : busy;
  const bool ran_in_enqueue = stall.on_cpu() && stall.completed_in_call() && did_the_work &&
                              (always || (!stall.own && busy));
  if (!ran_in_enqueue && !ran_in_flush(stall)) return false;
  return stall.report(inline_execution,
                      {.cost = stall.duration, .change = Change::call_stops_waiting},
                      describe_inline);
}

}  // namespace clwhy::diagnose::stall
