#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/stall/stall.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::diagnose::stall {
namespace {

constexpr Duration min_unexplained = 5ms, serious_unexplained = 20ms, serious_under_load = 200ms;
constexpr double lost_core_share = 0.1;

bool lost_its_core(const Stall& stall) {
  return stall.run_queue() > lost_core_share * stall.duration;
}

// Each cause that the evidence excludes, with the reason.
std::vector<std::string> ruled_out(const Stall& stall) {
  std::vector<std::string> causes;
  if (const auto off_core = stall.run_queue(); off_core && !lost_its_core(stall))
    causes.push_back(
        fmt::format("losing its core ({} in the run queue)", text::duration(*off_core)));
  if (!stall.rival) causes.emplace_back("another thread's call (none overlapped it)");
  if (!stall.earlier.untimed && !stall.earlier.drained)
    causes.emplace_back("a wait for the device to go idle (it was still busy at the return)");
  if (!stall.earlier.untimed && stall.earlier.drained && !stall.earlier.last)
    causes.emplace_back("a wait for earlier work (none was running)");
  if (!stall.device) return causes;
  if (first_used_host_objects(stall).empty())
    causes.emplace_back("the first use of a buffer made from host memory (it had none)");
  if (const size_t depth = stall.inquiry.work.depth_ahead_of(stall.command).at_most;
      depth < min_full_depth)
    causes.push_back(
        depth ? fmt::format("a full queue (at most {} outstanding)", text::count(depth, "command"))
              : "a full queue (it was empty)");
  if (stall.own && !stall.completed_in_call())
    causes.emplace_back("printf or inline execution (its command had not finished at the return)");
  return causes;
}

std::string what_is_known(const Stall& stall) {
  std::vector<std::string> facts;
  if (const auto running = stall.cpu())
    facts.push_back(fmt::format("the thread ran for {} of it{}", text::duration(*running),
                                stall.slept() ? " and mostly slept, as on a lock" : ""));
  if (lost_its_core(stall))
    facts.push_back(fmt::format("it waited {} for a core", text::duration(*stall.run_queue())));
  if (stall.earlier.untimed || stall.waited_for_device()) facts.push_back(stall.describe_wait());
  if (stall.command && stall.completed_in_call())
    facts.emplace_back("its own command was complete at the return");
  if (stall.is(CommandKind::launch) &&
      stall.model.shapes[stall.model.commands[stall.command].shape()].first == stall.command)
    facts.emplace_back("it was the first launch of this kernel with these sizes");
  if (stall.evidence && stall.evidence->libraries_loaded > 0U)
    facts.emplace_back("a library was loaded meanwhile");
  if (stall.rival)
    facts.push_back(fmt::format("another thread was in {}", stall.model.calls[stall.rival].name()));
  return facts.empty() ? "" : " " + text::capitalized(text::join(facts, "; ")) + ".";
}

bool overlaps_own_work(const Stall& stall) {
  return std::any_of(
      stall.model.own_work.begin(), stall.model.own_work.end(), [&](const model::OwnWork& work) {
        return std::min(work.end, stall.call.end) - std::max(work.begin, stall.call.begin) >
               stall.duration / 2;
      });
}

void describe_unexplained(Finding& finding, const Stall& stall) {
  const std::vector<std::string> causes = ruled_out(stall);
  finding.explanation = "No known cause fits the evidence." + what_is_known(stall);
  if (!causes.empty()) finding.explanation += " Ruled out: " + text::join(causes, "; ") + ".";
  if (overlaps_own_work(stall))
    finding.explanation +=
        " It may be of clwhy's making: the recorder was querying the driver on another thread.";
  finding.remedy = stall.earlier.untimed
                       ? "record again with --timing=all, which shows what the device was doing."
                       : "if it recurs, `clwhy repro` packs this finding for the driver's vendor.";
  finding.confidence = Confidence::possible;
  finding.gain = "That is if the call could be made instant.";
  // On a busy machine, a CPU runtime's worker can lose its core while it holds a lock.
  const bool may_be_load = stall.on_cpu() && stall.slept() && !stall.waited_for_device();
  finding.severity = stall.duration >= (may_be_load ? serious_under_load : serious_unexplained)
                         ? Severity::warning
                         : Severity::note;
  // A few time slices are all that such a stall shows.
  finding.minor = stall.on_cpu() && stall.cpu() && *stall.cpu() < sleeper_share * stall.duration &&
                  !stall.waited_for_device() && stall.duration < serious_unexplained;
  finding.evidence.emplace_back("ruled_out", causes);
}

}  // namespace

const Rule unexplained_stall{
    .id = "unexplained-stall",
    .symptom = "A call that should be instant was slow, and no known cause fits",
    .background =
        "A non-blocking enqueue, a flush or another call without work of its own took "
        "milliseconds, and the evidence matches none of the other rules. Rather than guess, the "
        "finding lists what was seen and which causes are ruled out.",
    .fix =
        "Record again with `--timing=all`, which gives more evidence. If the stall stays "
        "unexplained, send the driver's vendor a zip from `clwhy repro`.",
    .limits = "clwhy cannot look inside the driver.",
    .remedy = Remedy::investigate,
    .measure = CostInterval::call,
    .part = Part::unknown};

bool find_unexplained_stall(const Stall& stall) {
  if (!stall.should_be_instant() || stall.duration < min_unexplained) return false;
  // The time of a callback that the driver ran inside this call is the program's own.
  const auto& callbacks = stall.model.callbacks;
  const auto first = std::partition_point(
      callbacks.begin(), callbacks.end(),
      [&](const model::Callback& callback) { return callback.begin < stall.call.begin; });
  Duration in_callbacks{};
  for (auto callback = first; callback != callbacks.end() && callback->begin < stall.call.end;
       ++callback)
    if (callback->thread == stall.call.thread) in_callbacks += callback->end - callback->begin;
  if (in_callbacks > stall.duration / 2) return false;
  const Occurrence occurrence =
      stall.waited_for_device()
          ? stall.waiting()
          : Occurrence{.cost = stall.duration, .change = Change::call_shorter};
  return stall.report(unexplained_stall, occurrence, describe_unexplained);
}

}  // namespace clwhy::diagnose::stall
