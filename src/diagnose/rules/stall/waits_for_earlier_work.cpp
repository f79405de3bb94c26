#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/stall/stall.hpp"
#include "diagnose/rules/stall/wait_causes.hpp"
#include "model/describe.hpp"
#include "opencl/cl.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::stall {
namespace {

constexpr double min_waited_share = 0.25;  // of the call
// A wait that went on compiling is reported only if commands ran for this share of it.
constexpr double min_running_share = 0.02;
constexpr size_t max_prerequisites = 256;

struct Blocker {
  CommandId command;
  std::optional<Time> end;  // empty if it was not timed
};

// The prerequisite that ended last, looking through markers and others that have no stamps.
Blocker blocker_of(const Stall& stall) {
  const Model& model = stall.model;
  Blocker timed, untimed;
  std::vector<CommandId> pending = {stall.command};
  for (size_t next = 0; next < pending.size() && next < max_prerequisites; next++)
    model.for_each_prerequisite(pending[next], [&](CommandId id) {
      const model::Command& command = model.commands[id];
      std::optional<Time> end;
      if (command.kind == CommandKind::user_event && command.completed_by)
        end = model.calls[command.completed_by].begin;
      if (!end && command.completed_by < stall.id) return;
      const bool does_work =
          command.kind <= CommandKind::fill || command.kind == CommandKind::other;
      if (const auto times = does_work ? model.times(id) : std::nullopt) end = times->end;
      if (end > timed.end) timed = {id, end};
      if (!end && does_work && !untimed.command) untimed.command = id;
      if (!end) pending.push_back(id);
    });
  return untimed.command && (!timed.command || untimed.command > timed.command) ? untimed : timed;
}

// Whether a read or map fetches what the commands that it waited for may have written.
bool fetches_their_result(const Stall& stall) {
  const Model& model = stall.model;
  const auto transfer = model.transfer_of(stall.command);
  const bool writes_only =
      stall.is(CommandKind::map) && transfer && !(transfer->map_flags & CL_MAP_READ);
  if (!transfer || !transfer->src.memory || writes_only) return false;
  const ObjectId fetched = model.root_of(transfer->src.memory);
  bool touched = false;
  std::vector<CommandId> pending = {stall.command};
  for (size_t next = 0; next < pending.size() && next < max_prerequisites && !touched; next++)
    model.for_each_prerequisite(pending[next], [&](CommandId id) {
      if (model.commands[id].completed_by < stall.id) return;
      model.for_each_memory(id, [&](ObjectId used) { touched |= model.root_of(used) == fetched; });
      pending.push_back(id);
    });
  return touched;
}

// Says what holds for any such call. describe_causes() adds what this one waited for.
void describe_blocking(Finding& finding, const Stall& stall) {
  const std::string_view kind = kind_name(stall.model.commands[stall.command].kind);
  finding.explanation =
      fmt::format("A blocking {} returns only once the work ahead of it is done", kind);
  finding.explanation +=
      stall.own ? fmt::format("; the {} itself took {}.", kind, text::duration(stall.own->run()))
                : ", and this one is too small to take so long by itself.";
  finding.confidence = blocker_of(stall).end ? Confidence::certain : Confidence::likely;

  const bool needed = fetches_their_result(stall);
  finding.evidence.emplace_back("needs_that_result", needed);
  if (needed) {
    finding.severity = Severity::note;
    finding.gain = "That is if the host can go on without the data.";
    finding.remedy = fmt::format(
        "if the host has other work, pass CL_FALSE, do that work, and then wait for the {0}'s "
        "event. If it needs the data at once, the time is the earlier work's, and only speeding "
        "that up helps.",
        kind);
  } else {
    finding.remedy = fmt::format(
        "pass CL_FALSE and leave the host memory alone until the {}'s event is complete, or put it "
        "on a second queue.",
        kind);
  }
}

void review_waits(const Graph& graph, const Labels& labels, std::vector<Finding>& findings) {
  std::optional<Inquiry> inquiry;
  const auto is_explained = [&](const Occurrence& wait) {
    // The compiler's own finding has such a wait's cause and remedy.
    if (wait.cost < noticeable) return false;
    const WaitCauses causes = causes_of_wait(graph, labels, wait);
    return causes.compiling > wait.cost / 2 &&
           causes.running < std::max(noticeable, scaled(wait.cost, min_running_share));
  };
  for (Finding& finding : findings) {
    if (finding.rule != waits_for_earlier_work.id) continue;
    std::erase_if(finding.occurrences, [&](const Occurrence& wait) {
      if (!is_explained(wait)) return false;
      finding.count--;
      finding.cost -= wait.cost;
      return true;
    });
    if (finding.occurrences.empty()) continue;
    const Occurrence worst = std::ranges::max(finding.occurrences, {}, &Occurrence::cost);
    if (std::exchange(finding.call, worst.call) != worst.call) {
      const Stall stall(inquiry ? *inquiry : inquiry.emplace(graph.model), worst.call, {});
      finding.evidence.clear();
      finding.gain.clear();
      stall.describe_basics(finding);
      describe_blocking(finding, stall);
    }
    describe_causes(graph.model, finding, causes_of_wait(graph, labels, worst));
  }
  std::erase_if(findings, [&](Finding& finding) {
    return finding.rule == waits_for_earlier_work.id &&
           (finding.occurrences.empty() || falls_short(graph.model, finding, noticeable));
  });
}

}  // namespace

const Rule waits_for_earlier_work{
    .id = "waits-for-earlier-work",
    .symptom = "A blocking transfer takes as long as the commands ahead of it",
    .background =
        "A blocking read, write or map waits for its own command, and on an in-order queue that "
        "command waits for everything before it. A timer around the call therefore measures the "
        "earlier kernels, and a 4 KiB read can seem to take 100 ms.\n\n"
        "It is a warning if the transfer did not need the result of that work. If it did, the wait "
        "is the work's own time, and the finding is a note.",
    .fix =
        "Pass CL_FALSE and wait for the event when you need it, or put the transfer on a second "
        "queue.",
    .limits =
        "The trace does not show which of your host code needs the data, so the gain assumes that "
        "the code just after the call does not.",
    .evidence =
        "`waited_for` is the command that ran longest. `running_ns` and `compiling_ns` split "
        "`waited_ns`.",
    .example = "example-stalls blocking",
    .remedy = Remedy::overlap,
    .measure = CostInterval::call,
    .review = review_waits};

bool find_waits_for_earlier_work(const Stall& stall) {
  if (!stall.command || !stall.model.commands[stall.command].blocking) return false;
  const Blocker blocker = blocker_of(stall);
  if (!blocker.command) return false;
  // Without stamps, allow the transfer 1 GB/s.
  const Duration own_estimate(
      std::min<uint64_t>(stall.model.transfer_of(stall.command)->bytes(), 1ULL << 40));
  const Time ready = blocker.end ? *blocker.end
                     : stall.own ? stall.own->start
                                 : stall.call.end - own_estimate - noticeable / 2;
  const Duration waited = std::min(ready, stall.call.end) - stall.call.begin;
  if (waited < Model::slow_call || waited < stall.duration * min_waited_share) return false;
  return stall.report(
      waits_for_earlier_work,
      {.other = blocker.command, .cost = waited, .change = Change::call_stops_waiting},
      describe_blocking);
}

}  // namespace clwhy::diagnose::stall
