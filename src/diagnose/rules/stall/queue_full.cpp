#include <fmt/core.h>

#include "diagnose/rules/stall/stall.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::stall {
namespace {

constexpr size_t min_unconfirmed_depth = 300;
// A queue still grows if it gains this share of the next so many commands.
constexpr double min_growth_share = 0.75;
constexpr size_t look_ahead = 64, min_look_ahead = 8;
constexpr double min_added_events_share = 0.1;  // for the stall to be of clwhy's making
// On a CPU device: a lone stall's length, and the share of it left once the oldest command ends.
constexpr Duration min_lone_full_stall = 5ms;
constexpr double max_let_in_share = 0.25;

void describe_full_queue(Finding& finding, const Stall& stall) {
  const DeviceWork::Depth depth = stall.inquiry.work.depth_ahead_of(stall.command);
  const bool confirmed = depth.at_least >= min_full_depth;
  const size_t ahead = confirmed ? depth.at_least : depth.at_most;
  finding.explanation = fmt::format(
      "{} commands were outstanding on {}, and the driver takes no more until some have run{}.",
      (confirmed ? depth.at_least == depth.at_most ? "" : "At least " : "Up to ") +
          text::count(ahead),
      name_object(stall.model, stall.model.commands[stall.command].queue),
      stall.earlier.last && !stall.earlier.untimed ? ": " + stall.describe_wait() : "");
  const size_t added = stall.inquiry.work.added_events_ahead_of(stall.command, ahead);
  if (static_cast<double>(added) > min_added_events_share * static_cast<double>(ahead))
    finding.explanation += fmt::format(
        " This stall may be of clwhy's making: it added an event to {} of them, and events can cut "
        "a queue's depth to a "
        "third. Check with --timing=off.",
        text::count(added));
  finding.remedy =
      "the device is the bottleneck. If this thread has other work, do that between batches of a "
      "few hundred "
      "commands; otherwise launch fewer, larger kernels. Ask for an event only where you need one.";
  finding.confidence = confirmed ? Confidence::likely : Confidence::possible;
  finding.evidence.emplace_back("outstanding_commands", static_cast<int64_t>(ahead));
  finding.evidence.emplace_back("events_added_by_clwhy", static_cast<int64_t>(added));
}

// A queue at its limit cannot go on growing.
bool keeps_growing(const Stall& stall, size_t depth) {
  const DeviceWork& work = stall.inquiry.work;
  for (size_t places = look_ahead; places >= min_look_ahead; places /= 2)
    if (const CommandId later = work.later_on_queue(stall.command, places))
      return work.depth_ahead_of(later).at_least >
             depth + static_cast<size_t>(min_growth_share * static_cast<double>(places));
  return false;
}

bool next_is_slow(const Stall& stall) {
  const CommandId next = stall.inquiry.work.later_on_queue(stall.command, 1);
  return next && stall.model.call_of(next).duration() >= stall.duration / 2;
}

}  // namespace

const Rule queue_full{
    .id = "queue-full",
    .symptom = "An enqueue waits for room in the driver's queue",
    .background =
        "A driver holds only so many outstanding commands: NVIDIA's about 1,020 launches, or 340 "
        "with events. Beyond that, each enqueue waits for an earlier command to finish, and so "
        "seems to take as long as a kernel. The device stays busy all the while, and only the host "
        "thread loses time.",
    .fix =
        "Nothing here would shorten the run. If the thread has other work to do, enqueue in "
        "smaller batches.",
    .limits =
        "The events that clwhy adds to time commands take room too. The finding says when they may "
        "have mattered, and `--timing=off` settles it.",
    .example = "example-stalls queue-full",
    .remedy = Remedy::batch,
    .pattern = true,
    // Recording makes a queue fill sooner, so a replay cannot tell how few launches would do.
    .repro = {.all_earlier_work = true}};

bool find_queue_full(const Stall& stall) {
  if (!stall.device || !stall.should_be_instant() || stall.run_queue() > stall.duration / 2)
    return false;
  const DeviceWork::Depth depth = stall.inquiry.work.depth_ahead_of(stall.command);
  if (depth.at_least >= min_full_depth) {
    if (keeps_growing(stall, depth.at_most)) return false;
    // A CPU runtime's threads share locks and cores with the caller, and delay it at any depth.
    const auto head_ran =
        stall.earlier.last ? stall.model.run_time(stall.earlier.last) : std::nullopt;
    const bool let_in = head_ran && *head_ran >= stall.duration / 2 &&
                        stall.call.end - stall.earlier.last_end < max_let_in_share * stall.duration;
    if (stall.on_cpu() &&
        !(let_in && (stall.duration >= min_lone_full_stall || next_is_slow(stall))))
      return false;
  } else if (depth.at_most < min_unconfirmed_depth || !stall.earlier.untimed || stall.on_cpu()) {
    return false;
  }
  Occurrence occurrence = stall.waiting();
  occurrence.other = stall.earlier.last;
  return stall.report(queue_full, occurrence, describe_full_queue);
}

}  // namespace clwhy::diagnose::stall
