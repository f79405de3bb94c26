#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/stall/stall.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::stall {
namespace {

// As shares of the call: how much the rival covers, how far apart two calls that end together may
// end, and how long a rival that began later must be.
constexpr double min_covered_share = 0.8, max_end_gap_share = 0.05, min_later_rival_share = 1.1;

bool ended_together(const Stall& stall) {
  const Duration apart = stall.call.end - stall.model.calls[stall.rival].end;
  return std::chrono::abs(apart) <=
         std::max(wake_up_time, scaled(stall.duration, max_end_gap_share));
}

void describe_contention(Finding& finding, const Stall& stall) {
  const Model& model = stall.model;
  const model::Call& rival = model.calls[stall.rival];
  const std::string other = describe_thread(model, rival.thread);
  finding.explanation = fmt::format(
      "This thread slept while {} was in {} ({}, {}){}. The driver lets only one of them in at a "
      "time, even on separate queues.",
      other, describe_call(model, stall.rival), describe_site(model, stall.rival),
      text::duration(rival.duration()),
      ended_together(stall) ? ", and the two calls returned together" : "");
  const bool blocking = rival.command() && model.commands[rival.command()].blocking;
  finding.remedy =
      blocking
          ? fmt::format(
                "in {}, wait with clFinish or clWaitForEvents first, so that its transfer is "
                "short.",
                other)
          : fmt::format(
                "move {}'s call to set-up or shorten it, or give each thread a context of its own.",
                other);
  finding.confidence =
      rival.action() == model::Action::wait ? Confidence::possible : Confidence::likely;
  finding.evidence.emplace_back("other_call", std::string(rival.name()));
  finding.evidence.emplace_back("other_site", describe_site(model, stall.rival));
  finding.evidence.emplace_back("other_thread", int64_t{model.threads[rival.thread].number});
}

bool slept_through_rival(const Stall& stall) {
  if (stall.is_brief() || !stall.rival || !stall.slept()) return false;
  const model::Call& rival = stall.model.calls[stall.rival];
  return std::min(stall.call.end, rival.end) - std::max(stall.call.begin, rival.begin) >=
         min_covered_share * stall.duration;
}

bool report_contention(const Stall& stall) {
  return stall.report(
      thread_contention, {.cost = stall.duration, .change = Change::call_stops_waiting},
      describe_contention, static_cast<uint64_t>(stall.model.calls[stall.rival].api));
}

}  // namespace

const Rule thread_contention{
    .id = "thread-contention",
    .symptom = "A call sleeps while another thread is inside the driver",
    .background =
        "OpenCL calls are thread-safe, often by means of one lock for a whole context. While one "
        "thread builds a program or sits in a blocking read, NVIDIA's driver keeps other threads' "
        "enqueues out, even those to other queues.",
    .fix =
        "Shorten the other thread's call: wait with clFinish before a blocking read, and build "
        "during set-up.",
    .limits =
        "The driver's lock is not visible. clwhy infers it from a thread that slept during another "
        "thread's slow call.",
    .example = "example-stalls contention",
    .remedy = Remedy::move_to_setup,
    .measure = CostInterval::call};

// The rival was in the driver first, and the call returned when it left.
bool find_plain_contention(const Stall& stall) {
  if (!slept_through_rival(stall)) return false;
  const model::Call& rival = stall.model.calls[stall.rival];
  return rival.begin < stall.call.begin && ended_together(stall) &&
         rival.action() != model::Action::wait && report_contention(stall);
}

bool find_thread_contention(const Stall& stall) {
  // A costly call sleeps for reasons of its own, such as a compiler that runs as a child.
  if (!slept_through_rival(stall) || !stall.should_be_instant()) return false;
  const model::Call& rival = stall.model.calls[stall.rival];
  // A thread in a plain wait may just be a bystander, and both calls may be victims of a third.
  if (rival.action() == model::Action::wait && (!ended_together(stall) || stall.on_cpu()))
    return false;
  return (rival.begin < stall.call.begin ||
          rival.duration() >= min_later_rival_share * stall.duration) &&
         report_contention(stall);
}

}  // namespace clwhy::diagnose::stall
