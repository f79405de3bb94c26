#include <fmt/core.h>

#include "diagnose/rules/stall/stall.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::stall {
namespace {

// A thread did the work if it ran for these shares of the call, and of the command's run.
constexpr double min_call_share = 0.1, min_run_share = 0.125;
// Without stamps, it must have run for this share of the time in which it was not kept off a core.
constexpr double min_busy_share = 0.75;
// From this share of a call off its core, a command may have run on another thread meanwhile.
constexpr double off_core_share = 0.25;
// An enqueue that only hands its command over may take this much of the thread's time.
constexpr Duration max_hand_over = 150us;

// `run` is that of the command, which began and ended within the call.
bool did_the_work(const Stall& stall, std::optional<Duration> run) {
  const std::optional<Duration> cpu = stall.cpu();
  const bool fills_call = run >= stall.duration / 2;
  if (!cpu) return fills_call;
  const Duration off_core = stall.run_queue().value_or(Duration());
  if (*cpu < max_hand_over || *cpu < min_call_share * stall.duration) return false;
  if (!run && *cpu < min_busy_share * (stall.duration - off_core)) return false;
  if (run && *cpu < min_run_share * *run) return false;
  if (off_core < off_core_share * stall.duration) return true;
  // A command on the thread that lost its core is stretched with it, and keeps no other thread
  // busy.
  const model::Evidence& seen = *stall.evidence;
  const Duration others = seen.process_user.value_or(Duration()) +
                          seen.process_system.value_or(Duration()) - seen.cpu.value_or(Duration());
  return (run ? fills_call : *cpu >= noticeable) && others < *cpu;
}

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
  finding.confidence = run && stall.cpu() ? Confidence::certain : Confidence::likely;
}

// Some drivers put the work off until a flush, and do it there.
bool ran_in_flush(const Stall& stall) {
  if (stall.call.action() != model::Action::flush || !stall.waited_for_device()) return false;
  const auto times = stall.model.times(stall.earlier.last);
  return stall.model.device_of(stall.earlier.last)->is_cpu && times &&
         times->start >= stall.call.begin && stall.cpu() && did_the_work(stall, times->run());
}

}  // namespace

const Rule inline_execution{
    .id = "inline-execution",
    .symptom = "An enqueue runs its command on the calling thread",
    .background =
        "A CPU device without threads of its own, such as PoCL's `basic`, has nobody else to run a "
        "command, so the enqueue or the flush does. The call lasts as long as the kernel, the "
        "clFinish after it is instant, and nothing overlaps with your host code.",
    .fix = "Choose a device that has worker threads.",
    .limits =
        "One quick command can finish inside its enqueue by chance, so this is reported only for a "
        "queue on which nearly all launches do.",
    .example = "example-stalls inline-execution",
    .remedy = Remedy::change_system,
    .anywhere = true,
    .measure = CostInterval::call};

bool find_inline_execution(const Stall& stall) {
  if (!stall.should_be_instant()) return false;
  const std::optional<Duration> run = stall.own ? std::optional(stall.own->run()) : std::nullopt;
  const bool ran_in_enqueue =
      stall.on_cpu() && stall.completed_in_call() && did_the_work(stall, run) &&
      (!run || stall.inquiry.work.runs_inline(stall.model.commands[stall.command].queue));
  if (!ran_in_enqueue && !ran_in_flush(stall)) return false;
  return stall.report(inline_execution,
                      {.cost = stall.duration, .change = Change::call_stops_waiting},
                      describe_inline);
}

}  // namespace clwhy::diagnose::stall
