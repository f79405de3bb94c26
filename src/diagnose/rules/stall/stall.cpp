#include "diagnose/rules/stall/stall.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "diagnose/statistics.hpp"
#include "model/describe.hpp"
#include "opencl/cl.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::diagnose::stall {
namespace {

// A stall is a warning if one call, or all at its place, took this long.
constexpr Duration serious_stall = 5ms, serious_stall_total = 20ms;
// A call that waited for the device may return this much later: shares of the call, and of its
// time without a core.
constexpr double return_lag_share = 0.1, off_core_lag_share = 0.25;
constexpr Duration stamp_tolerance = 20us;
constexpr double max_usual_share = 0.1;  // for the headline to compare the call with others

using model::Action;

// The median of the same function's calls around this one, if there are any.
std::optional<Duration> usual_duration(const Model& model, CallId id) {
  constexpr size_t reach = 2000;
  std::vector<Duration> samples;
  for (const CallId other :
       model::IdRange<model::Call>(id.index() - std::min<size_t>(id.index(), reach),
                                   std::min(id.index() + reach, model.calls.size())))
    if (other != id && model.calls[other].api == model.calls[id].api)
      samples.push_back(model.calls[other].duration());
  return samples.size() < 2 ? std::nullopt : std::optional(spread_of(samples).median);
}

std::optional<Duration> within_call(const Stall& stall,
                                    std::optional<Duration> model::Evidence::*counter) {
  const std::optional<Duration> total = stall.evidence ? stall.evidence->*counter : std::nullopt;
  if (!total) return std::nullopt;
  const Duration outside = std::max(stall.evidence->span - stall.duration, Duration());
  return std::clamp(*total - outside, Duration(), stall.duration);
}

}  // namespace

Stall::Stall(Inquiry& inquiry, CallId id, CallId rival)
    : inquiry(inquiry),
      model(inquiry.model),
      id(id),
      call(model.calls[id]),
      duration(call.duration()),
      command(call.command()),
      device(command ? model.device_of(command) : nullptr),
      own(command ? model.times(command) : std::nullopt),
      evidence(model.evidence_of(id)),
      earlier(inquiry.work.around(id)),
      rival(rival) {}

bool Stall::should_be_instant() const {
  if (command) return !model.commands[command].blocking;
  const Action action = call.action();
  if (action == Action::set_argument || action == Action::flush || action == Action::retain)
    return true;
  if (!call.object() || model.objects[call.object()].type != model::Type::event) return false;
  // An event may be the last hold on a context, which its release then tears down.
  const ObjectId context = model.objects[call.object()].context;
  return action != Action::release || !context || !(model.objects[context].released < id);
}

std::optional<Duration> Stall::run_queue() const {
  return within_call(*this, &model::Evidence::run_queue);
}

std::optional<Duration> Stall::cpu() const { return within_call(*this, &model::Evidence::cpu); }

bool Stall::slept() const {
  const std::optional<Duration> running = cpu();
  return running && *running + run_queue().value_or(Duration()) < sleeper_share * duration;
}

bool Stall::waited_for_device(Duration own_work) const {
  if (!earlier.last || !earlier.drained) return false;
  const Duration margin = std::max(wake_up_time, scaled(duration, return_lag_share)) +
                          scaled(run_queue().value_or(Duration()), off_core_lag_share);
  return call.end - earlier.last_end <= margin + own_work &&
         earlier.last_end - call.begin >= noticeable / 2;
}

bool Stall::completed_in_call() const {
  if (evidence && evidence->own_status) return evidence->own_status == CL_COMPLETE;
  return own && own->end <= call.end + stamp_tolerance;
}

Duration Stall::wait() const {
  return earlier.last && !earlier.untimed ? std::min(earlier.last_end, call.end) - call.begin
                                          : duration;
}

Occurrence Stall::waiting() const {
  return {.other = earlier.untimed ? earlier.untimed : earlier.last,
          .cost = duration,
          .change = Change::call_stops_waiting};
}

std::string Stall::describe_wait() const {
  if (earlier.untimed)
    return fmt::format("{} may have been running, but was not timed",
                       describe_command(model, earlier.untimed));
  if (!earlier.last) return "no earlier command ended during the call";
  const std::string ended = describe_command(model, earlier.last);
  if (call.end <= earlier.last_end) return fmt::format("the call returned as {} ended", ended);
  return fmt::format("the call returned {} after {} ended",
                     text::duration(call.end - earlier.last_end), ended);
}

void Stall::describe_basics(Finding& finding) const {
  const std::string subject = is(CommandKind::launch)
                                  ? "Enqueue of " + describe_command(model, command)
                                  : describe_call(model, id);
  std::string length = text::duration(duration);
  const std::optional<Duration> usual = usual_duration(model, id);
  if (usual && *usual < max_usual_share * duration)
    length += "; others take " + text::duration(*usual);
  finding.headline = fmt::format("{} blocked for up to {}", subject, length);
  finding.headline_of_one = fmt::format("{} blocked for {}", subject, length);
  finding.severity = duration >= serious_stall || finding.cost >= serious_stall_total
                         ? Severity::warning
                         : Severity::note;

  EvidenceList& facts = finding.evidence;
  facts.emplace_back("call_ns", duration);
  if (usual) facts.emplace_back("usual_call_ns", *usual);
  if (const auto running = cpu()) facts.emplace_back("thread_cpu_ns", *running);
  if (const auto queued = run_queue()) facts.emplace_back("run_queue_ns", *queued);
  if (earlier.last) {
    facts.emplace_back("last_to_end", describe_command(model, earlier.last));
    facts.emplace_back("returned_after_it_ns", std::max(call.end - earlier.last_end, Duration()));
  }
  if (own) facts.emplace_back("own_run_ns", own->run());
}

}  // namespace clwhy::diagnose::stall
