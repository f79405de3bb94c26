#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/stall/stall.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::stall {
namespace {

bool ended_together(const Stall& stall) {
  const Duration apart = stall.call.end - stall.model.calls[stall.rival].end;
  return std::chrono::abs(apart) <= std::max<Duration>(500us, stall.duration / 20);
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

}  // namespace

const Rule thread_contention = {"thread-contention",
                                "a call sleeps while another thread is inside the driver",
                                "OpenCL calls are thread-safe, often by one lock for a whole "
                                "context. While one thread builds a program or sits in a "
                                "blocking read, NVIDIA's driver keeps other threads' enqueues out, "
                                "even those to other queues.\n\n"
                                "The rule needs a call that used almost no processor time and did "
                                "not wait for a core, while a slow call of another thread "
                                "covered it."};

bool find_thread_contention(const Stall& stall, bool strictly) {
  if (!stall.rival || !stall.slept()) return false;
  const model::Call& rival = stall.model.calls[stall.rival];
  if (std::min(stall.call.end, rival.end) - std::max(stall.call.begin, rival.begin) <
      stall.duration * 4 / 5)
    return false;
  const bool first_in = rival.begin < stall.call.begin, together = ended_together(stall);
  const bool rival_waits = rival.action() == model::Action::wait;
  if (strictly && (!first_in || !together || rival_waits)) return false;
  // A costly call sleeps for reasons of its own, such as a compiler that runs as a child.
  if (!strictly && !stall.should_be_instant()) return false;
  // A thread in a plain wait may just be a bystander, and both calls may be victims of a third.
  if (!strictly && rival_waits && (!together || stall.on_cpu())) return false;
  if (!strictly && !first_in && rival.duration() < stall.duration * 11 / 10) return false;
  return stall.report(thread_contention,
                      {.cost = stall.duration, .change = Change::call_stops_waiting},
                      describe_contention, static_cast<uint64_t>(rival.api));
}

}  // namespace clwhy::diagnose::stall
