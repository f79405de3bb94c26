// What a kernel's profile comes to, in words.
#include <fmt/core.h>

#include <algorithm>

#include "diagnose/profile/launches.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::profile {
namespace {

// Launches that one wait covered ran one after another, between the first enqueue and its return.
std::optional<Duration> bound_by_host(const Model& model, const std::vector<CommandId>& launches) {
  std::vector<Duration> bounds;
  for (size_t first = 0, next = 1; first < launches.size(); first = next++) {
    const Command& command = model.commands[launches[first]];
    const bool in_order = command.queue && !model.queue(command.queue).out_of_order;
    while (in_order && next < launches.size() &&
           model.commands[launches[next]].queue == command.queue &&
           model.commands[launches[next]].completed_by == command.completed_by)
      next++;
    if (const auto trip = round_trip(model, launches[first]))
      bounds.push_back(*trip / static_cast<int64_t>(next - first));
  }
  // The first may have paid for compiling.
  if (bounds.size() > 1) bounds.erase(bounds.begin());
  return bounds.empty() ? std::nullopt : std::optional(spread_of(bounds).median);
}

bool has_finding(const std::vector<Finding>& findings, std::string_view rule,
                 const std::string& kernel) {
  return std::any_of(findings.begin(), findings.end(), [&](const Finding& finding) {
    return finding.rule == rule &&
           std::count(finding.kernels.begin(), finding.kernels.end(), kernel);
  });
}

// What stands out most about a launch, if anything does.
std::string remark_on(const Model& model, const std::vector<Finding>& findings,
                      const KernelProfile& profile) {
  const Waterfall usual = profile.steady.value_or(profile.first.value_or(Waterfall()));
  const Duration run = profile.steady_run.median;
  const ShapeProfile& shape = profile.shapes.front();
  Duration transfers{};
  for (const Feed& feed : profile.feeds) transfers += feed.time;
  transfers /= static_cast<int64_t>(profile.launches);

  if (has_finding(findings, "awkward-work-size", profile.name))
    return "Its sizes allow only tiny work-groups, which is likely most of that: see "
           "awkward-work-size.";
  if (!profile.steady && has_finding(findings, "first-touch", profile.name))
    return "Much of that is the first touch of its buffers: time a second launch.";
  if (usual.compiling > run)
    return fmt::format("Before it, the driver spent {} compiling.",
                       text::duration(usual.compiling));
  if (usual.unflushed > run)
    return fmt::format("Before it, the launch sits for {} until its queue is flushed.",
                       text::duration(usual.unflushed));
  if (transfers > run)
    return fmt::format(
        "Its transfers take longer than it does, {} a launch: keep data on the device.",
        text::duration(transfers));
  if (profile.first && profile.steady) {
    const Duration cold =
        (*profile.first)[Stage::run] + profile.first->compiling + profile.first->driver;
    if (profile.shapes.size() == 1 && cold > 2 * (run + usual.driver) + 1ms)
      return fmt::format("The first launch took {}{}, so leave it out of any timing.",
                         text::duration(cold),
                         profile.first->compiling > 0ns ? " with compiling" : "");
  }
  if (shape.work_groups && shape.work_groups < shape.compute_units && run > 100us)
    return fmt::format("With {} for {}, part of the device has nothing to do.",
                       text::count(shape.work_groups, "work-group"),
                       text::count(shape.compute_units, "compute unit"));
  if (usual.behind_others > run)
    return fmt::format(
        "It first waits {} behind earlier commands, which a time from QUEUED includes.",
        text::duration(usual.behind_others));
  if (const Duration launching = usual[Stage::enqueue] + usual.driver; launching > run)
    return fmt::format("Launching it takes longer, {}: give each launch more work.",
                       text::duration(launching));
  const ObjectId device = model.shapes[shape.shape].device;
  return fmt::format(
      "That is its own work on {}, not waiting or overhead; `clwhy tune` looks for faster "
      "settings.",
      device ? model.device(device).name : "the device");
}

std::string steady_time_in_words(const KernelProfile& profile) {
  const Spread& run = profile.steady_run;
  if (!profile.steady_launches) {
    const std::string why = profile.stamps_trusted
                                ? "Its run was not timed (--timing=all does that)"
                                : "The driver's stamps are of no use";
    return profile.host_bound ? fmt::format("{}; by the host's clock, `{}` takes at most {}.", why,
                                            profile.name, text::duration(*profile.host_bound))
                              : why + ".";
  }
  const std::string_view where = profile.shapes.size() > 1 ? " at its main shape" : "";
  if (profile.steady_launches == 1)
    return fmt::format(
        "`{}` itself ran for {}{}, in {}.", profile.name, text::duration(run.median), where,
        profile.shapes.front().launches == 1 ? "its only launch" : "the one launch that counts");
  return fmt::format("`{}` itself runs for {}{} ({} to {} over {}).", profile.name,
                     text::duration(run.median), where, text::duration(run.min),
                     text::duration(run.max),
                     text::count(profile.steady_launches, "steady launch"));
}

}  // namespace

void check_against_host(const Launches& launches, KernelProfile& profile) {
  const Graph& graph = launches.graph;
  const std::vector<CommandId>& main = launches.shapes.front().all;
  profile.host_bound = bound_by_host(graph.model, main);
  const auto device = device_index(graph.model, main.front());
  const ClockCheck clock = device ? graph.schedule.clocks[*device] : ClockCheck();
  profile.stamps_trusted = clock.trusted();
  std::string& words = profile.clock_check;
  if (!clock.trusted()) {
    words = "The driver's stamps cannot be trusted. " + describe_fault(graph.model, clock);
    return;
  }
  if (!profile.steady_launches) {
    words = "There are no stamps to check: no launch of its main shape was timed.";
    return;
  }
  const Duration run = profile.steady_run.median;
  if (clock.tick * 10 > run && clock.tick > 1ns)
    words = fmt::format("The stamps are too coarse for this kernel: they step by {}. ",
                        text::duration(clock.tick));
  else if (clock.fault != ClockCheck::Fault::none)
    words = describe_fault(graph.model, clock) + " ";
  if (!profile.host_bound) {
    words += "The host never waited for a launch, so its clock cannot check the stamps.";
    return;
  }
  const bool confirmed = *profile.host_bound <= run + run / 10;
  words += fmt::format(
      "The host's clock {}: by it alone, a launch takes at most {}.",
      confirmed ? "confirms the driver's stamps" : "does not contradict the driver's stamps",
      text::duration(*profile.host_bound));
}

std::string verdict_of(const Model& model, const std::vector<Finding>& findings,
                       const KernelProfile& profile) {
  const std::string time = steady_time_in_words(profile);
  return profile.steady_launches ? time + " " + remark_on(model, findings, profile) : time;
}

}  // namespace clwhy::diagnose::profile
