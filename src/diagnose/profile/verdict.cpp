// What a kernel's profile comes to, in words.
#include <fmt/core.h>

#include <algorithm>

#include "diagnose/compare/core_shares.hpp"
#include "diagnose/profile/launches.hpp"
#include "diagnose/rule.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::profile {
namespace {

constexpr double min_share_of_one_core = 0.8;

// Both clocks over the same stretch: from the first launch to the end of the last one's wait. Empty
// unless they agree. Needs a timed launch.
std::string compare_clocks(const Graph& graph, const std::vector<CommandId>& launches) {
  const Model& model = graph.model;
  const auto is_timed = [&](CommandId id) { return graph.schedule.measured(id); };
  const CommandId first = *std::find_if(launches.begin(), launches.end(), is_timed);
  const CallId seen =
      model.commands[*std::find_if(launches.rbegin(), launches.rend(), is_timed)].completed_by;
  const Wait* wait = seen ? model.wait_of(seen) : nullptr;
  const CommandId last = wait ? graph.last_to_end(*wait) : CommandId();
  if (!last || !is_timed(last) || model.device_of(first) != model.device_of(last)) return "";
  const Duration host = model.calls[seen].end - model.call_of(first).begin;
  const Duration device(model.stamps[model.commands[last].stamps].end -
                        model.stamps[model.commands[first].stamps].queued);
  if (device > host + host / 20 || device < host - host / 10) return "";
  return fmt::format(
      "from the first enqueue to the end of the last wait, it counted {} and they {}",
      text::duration(host), text::duration(device));
}

// The worst finding about the kernel that passes the test.
template <class Test>
const Finding* finding_of(const std::vector<Finding>& findings, const std::string& kernel,
                          Test test) {
  const auto found = std::find_if(findings.begin(), findings.end(), [&](const Finding& finding) {
    return std::count(finding.kernels.begin(), finding.kernels.end(), kernel) && test(finding);
  });
  return found == findings.end() ? nullptr : &*found;
}

// Why the run itself is longer than it need be, if a finding knows.
std::string remark_on_run(const std::vector<Finding>& findings, const KernelProfile& profile) {
  const Finding* found = finding_of(findings, profile.name, [&](const Finding& each) {
    // A cost that belongs in set-up is no part of the steady launches.
    const Rule& rule = rule_of(each);
    return !rule.run_remark.empty() && !(profile.steady && rule.remedy == Remedy::move_to_setup);
  });
  return found ? std::string(rule_of(*found).run_remark) : "";
}

// What else stands out, mostly by taking longer than the run.
std::string other_remark(const Model& model, const std::vector<Finding>& findings,
                         const KernelProfile& profile) {
  const Waterfall usual = profile.steady.value_or(profile.first.value_or(Waterfall()));
  const Duration run = profile.steady_run.median;
  const auto stalls_enqueue = [&](const Finding& each) {
    return each.severity == Severity::warning && each.call &&
           model.calls[each.call].action() == Action::launch && !each.occurrences.empty() &&
           each.occurrences[0].change == Change::call_stops_waiting;
  };
  if (const Finding* stall = finding_of(findings, profile.name, stalls_enqueue))
    return fmt::format("Its enqueue blocked the host for {}: see {}.", text::duration(stall->cost),
                       stall->rule);
  if (usual.compiling > run)
    return fmt::format("Before it, the driver spent {} compiling.",
                       text::duration(usual.compiling));
  if (usual.unflushed > run)
    return fmt::format("Before it, the launch sits for {} until its queue is flushed.",
                       text::duration(usual.unflushed));
  // A transfer during set-up is no cost of each launch.
  Duration transfers{};
  for (const Feed& feed : profile.feeds)
    if (feed.count * 2 > profile.launches) transfers += feed.total_time();
  if (transfers /= static_cast<int64_t>(profile.launches); transfers > run)
    return fmt::format("Moving its data takes longer than it does, {}{}.",
                       text::duration(transfers),
                       profile.launches > 1 ? " a launch: keep the data on the device" : "");
  if (const Duration launching = usual.before_queued + usual.driver; launching > run)
    return fmt::format("Launching it takes longer, {}: give each launch more work.",
                       text::duration(launching));
  if (profile.first && profile.steady && profile.shapes.size() == 1) {
    const Duration cold =
        (*profile.first)[Stage::run] + profile.first->compiling + profile.first->driver;
    if (cold > 2 * (run + usual.driver) + 1ms)
      return fmt::format("The first launch took {}{}, so leave it out of any timing.",
                         text::duration(cold),
                         profile.first->compiling > 0ns ? " with compiling" : "");
  }
  const ShapeProfile& shape = profile.shapes.front();
  if (shape.work_groups && shape.work_groups < shape.compute_units && run > 100us)
    return fmt::format("With {} for {}, part of the device has nothing to do.",
                       text::count(shape.work_groups, "work-group"),
                       text::count(shape.compute_units, "compute unit"));
  if (usual.behind_others > run)
    return fmt::format(
        "It first waits {} behind earlier commands, which a time from QUEUED includes.",
        text::duration(usual.behind_others));
  return "";
}

// The run in terms of the launch's size, which is what makes a time plausible.
std::string remark_on_size(const Model& model, CommandId launch, Duration run) {
  std::vector<ObjectId> buffers;
  uint64_t bytes = 0;
  model.for_each_memory(launch, [&](ObjectId memory) {
    if (std::count(buffers.begin(), buffers.end(), memory)) return;
    buffers.push_back(memory);
    bytes += model.memory(memory).size;
  });
  const opencl::WorkSize& size = model.shapes[model.commands[launch].shape()].size;
  const uint64_t items = std::max<uint64_t>(opencl::product(size.global, size.dimensions), 1);
  const double each = static_cast<double>(run.count()) / static_cast<double>(items);
  std::string words = fmt::format(
      "That is its own work, not waiting: {} at {} each", text::count(items, "work-item"),
      each < 10 ? fmt::format("{:.2g} ns", each) : text::duration(run / items));
  // With far more bytes than work-items, it likely uses only some of them.
  if (bytes >= 1 << 20 && bytes / items <= 1024)
    words += fmt::format(", or {} if it passes once over its {} of buffers",
                         text::bandwidth(bytes, run), text::bytes(bytes));
  return words + ".";
}

std::string steady_time_in_words(const KernelProfile& profile) {
  const Spread& run = profile.steady_run;
  if (!profile.steady_launches) {
    const std::string why = profile.stamps_trusted
                                ? "Its run was not timed (--timing=all does that)"
                                : "Its run cannot be measured on this driver";
    return profile.host_bound
               ? fmt::format("{}; by the host's clock, a typical launch of `{}` takes at most {}.",
                             why, profile.name, text::duration(*profile.host_bound))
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

// For a kernel whose steady launches did not have the device to themselves.
std::string shared_time_in_words(const Launches& launches, const KernelProfile& profile) {
  const Graph& graph = launches.graph;
  const Sharing& sharing = launches.sharing;
  std::vector<CommandId> shared;
  std::vector<Duration> alone;
  for (const CommandId id : launches.shapes.front().all) {
    if (sharing.shared(id))
      shared.push_back(id);
    else if (graph.schedule.measured(id))
      alone.push_back(graph.schedule[id].run());
  }
  std::ranges::sort(shared, {}, [&](CommandId id) { return graph.schedule[id].run(); });
  const CommandId typical = shared[shared.size() / 2];
  const CommandId companion = sharing.companion(typical);
  const double share = sharing.starved_share(typical).value_or(1);
  const unsigned cores = usable_cores(graph.model, graph.model.commands[typical].shape());
  std::string words = fmt::format("`{}` took {} from START to END, but ", profile.name,
                                  text::duration(profile.steady_run.median));
  if (companion)
    words +=
        fmt::format("it shared the device with {} ({}).", describe_command(graph.model, companion),
                    describe_site(graph.model, graph.model.commands[companion].call));
  else  // Uneven work-groups leave cores idle too, but never all of them.
    words += fmt::format(
        "it got no more than {} of its {}: it shared the processor with other programs{}.",
        text::percent(share), text::count(cores, "core"),
        share * cores < min_share_of_one_core ? "" : ", or its work is spread unevenly");
  if (const Duration own = spread_of(alone).median;
      !alone.empty() && own < profile.steady_run.median)
    return words + fmt::format(" With no sign of sharing, it ran for {} ({}).", text::duration(own),
                               text::count(alone.size(), "launch"));
  if (companion) return words + " Time it alone to learn its own run, which may be far less.";
  return words + fmt::format(" With all of its cores, it would take an estimated {} or less.",
                             text::duration(scaled(graph.schedule[typical].run(), share)));
}

}  // namespace

std::vector<Duration> times_per_launch(const Model& model, const std::vector<CommandId>& launches) {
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
  return bounds;
}

void check_against_host(const Launches& launches, KernelProfile& profile) {
  const Graph& graph = launches.graph;
  const std::vector<CommandId>& main = launches.shapes.front().all;
  if (std::vector<Duration> bounds = times_per_launch(graph.model, main); !bounds.empty())
    profile.host_bound = spread_of(bounds).median;
  const auto device = device_index(graph.model, main.front());
  const ClockCheck clock = device ? graph.schedule.clocks[*device] : ClockCheck();
  profile.stamps_trusted = clock.trusted();
  std::string& words = profile.clock_check;
  if (!clock.trusted()) {
    words = "The driver's stamps cannot be trusted. " + describe_fault(graph.model, clock);
    for (const CommandId id : main)
      if (const StampsId stamps = graph.model.commands[id].stamps)
        profile.claimed_run =
            Duration(graph.model.stamps[stamps].end - graph.model.stamps[stamps].start);
    return;
  }
  if (!profile.steady_launches) {
    words = "There are no stamps to check: no launch of its main shape was timed.";
    return;
  }
  const Duration run = profile.steady_run.median;
  if (clock.tick * 10.0 > run && clock.tick > 1ns)
    words = fmt::format("The stamps are too coarse for this kernel: they step by {}. ",
                        text::duration(clock.tick));
  else if (clock.fault != ClockCheck::Fault::none)
    words = describe_fault(graph.model, clock) + " ";
  if (!profile.host_bound) {
    words += "The host never waited for a launch, so its clock cannot check the stamps.";
    return;
  }
  const std::string bound =
      fmt::format("a typical launch takes at most {}", text::duration(*profile.host_bound));
  if (*profile.host_bound <= run + run / 10)
    words += fmt::format("The host's clock confirms the driver's stamps: by it alone, {}.", bound);
  else if (const std::string both = compare_clocks(graph, main); !both.empty())
    words += fmt::format("The host's clock agrees with the driver's stamps: {}. By it alone, {}.",
                         both, bound);
  else
    words += fmt::format(
        "The host's clock does not contradict the driver's stamps: by it alone, {}.", bound);
}

std::string verdict_of(const Launches& launches, const std::vector<Finding>& findings,
                       const KernelProfile& profile) {
  const Model& model = launches.graph.model;
  std::string time = profile.shared_device ? shared_time_in_words(launches, profile)
                                           : steady_time_in_words(profile);
  if (!profile.steady_launches) return time;
  std::string remark = remark_on_run(findings, profile);
  if (remark.empty()) remark = other_remark(model, findings, profile);
  if (remark.empty() && profile.shared_device) return time;
  if (remark.empty())
    remark =
        remark_on_size(model, launches.shapes.front().steady.front(), profile.steady_run.median);
  return time + " " + remark;
}

}  // namespace clwhy::diagnose::profile
