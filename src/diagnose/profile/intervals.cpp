// The ways to time a launch, and which of them a user's number is.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "diagnose/profile/launches.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::diagnose {
namespace profile {
namespace {

constexpr size_t shapes_considered = 64;
constexpr std::string_view with_build_key = "with-build", with_setup_key = "with-setup";

Duration queued_to_end(const Waterfall& life) {
  return life[Stage::queued_to_submit] + life[Stage::submit_to_start] + life[Stage::run];
}

// The writes just before a launch and the reads just after it: the first and the last, or itself.
std::pair<CommandId, CommandId> transfers_around(const Model& model, CommandId id) {
  constexpr uint32_t most_transfers = 8;
  const auto is = [&](CommandId other, CommandKind a, CommandKind b) {
    const Command& command = model.commands[other];
    return command.queue == model.commands[id].queue && (command.kind == a || command.kind == b);
  };
  CommandId first = id, last = id;
  while (first.index() > 0 && id.index() - first.index() < most_transfers &&
         is(CommandId(first.index() - 1), CommandKind::write, CommandKind::unmap))
    first = CommandId(first.index() - 1);
  while (last.next().index() < model.commands.size() &&
         last.index() - id.index() < most_transfers &&
         is(last.next(), CommandKind::read, CommandKind::map))
    last = last.next();
  return {first, last};
}

std::optional<Duration> trip_with_transfers(const Model& model, CommandId id) {
  const auto [first, last] = transfers_around(model, id);
  const auto trip = first == last ? std::nullopt : round_trip(model, last);
  if (!trip) return std::nullopt;
  return *trip + (model.call_of(last).begin - model.call_of(first).begin);
}

void add_value(Interval& interval, std::string_view meaning, std::optional<Duration> value,
               std::string_view caveat = {}) {
  if (value) interval.ranges.push_back({*value, *value, *value, meaning, caveat});
}

// An outlier counts as itself and through the mean. In the spread, it would let any number match.
void add_values(Interval& interval, std::string_view meaning, std::vector<Duration> values) {
  constexpr ptrdiff_t outliers_kept = 8;
  if (values.empty()) return;
  std::sort(values.begin(), values.end());
  const size_t last = values.size() - 1;
  const Duration lower = values[last / 4], median = values[values.size() / 2],
                 upper = values[last * 3 / 4];
  const auto outliers = std::upper_bound(values.begin(), values.end(),
                                         std::max(upper + 3 * (upper - lower), 2 * median));
  interval.ranges.push_back({values.front(), median, outliers[-1], meaning});
  if (outliers == values.end()) return;
  // Waits overlap, so the sum of millions may not fit in a Duration.
  const auto sum = std::accumulate(values.begin(), values.end(), 0.0ns);
  add_value(interval, meaning, std::chrono::duration_cast<Duration>(sum / values.size()),
            "on average, outliers included");
  for (auto at = values.end() - std::min(outliers_kept, values.end() - outliers);
       at != values.end(); ++at)
    add_value(interval, meaning, *at, "in an outlier");
}

template <class Value>
void add_range(Interval& interval, std::string_view meaning, const std::vector<CommandId>& launches,
               Value value_of) {
  std::vector<Duration> values;
  for (const CommandId id : launches)
    if (const std::optional<Duration> value = value_of(id)) values.push_back(*value);
  add_values(interval, meaning, std::move(values));
}

Interval first_launch_interval(const Launches& launches, const KernelProfile& profile) {
  Interval interval{"first-launch"};
  if (const auto& life = profile.first) {
    add_value(interval, "the first launch's run, START to END", (*life)[Stage::run]);
    add_value(interval, "the first launch, QUEUED to END", queued_to_end(*life));
    add_value(interval, "the first launch's wait to start",
              queued_to_end(*life) - (*life)[Stage::run]);
  }
  const Model& model = launches.graph.model;
  add_value(interval,
            "the first launch on the host's clock, from its enqueue to the end of the wait",
            round_trip(model, launches.all.front()));
  add_value(interval, "the first launch with its transfers, on the host's clock",
            trip_with_transfers(model, launches.all.front()));
  add_value(interval, "the first launch's enqueue call",
            model.call_of(launches.all.front()).duration());
  return interval;
}

Interval all_launches_interval(const Launches& launches, const KernelProfile& profile) {
  const Graph& graph = launches.graph;
  Interval interval{"all-launches"};
  const auto runs = [&](std::span<const CommandId> counted) -> std::optional<Duration> {
    if (!profile.timed_launches) return std::nullopt;
    Duration total{};
    for (const CommandId id : counted)
      total += graph.run_time(id).value_or(graph.schedule[id].run());
    return total;
  };
  const auto on_host =
      [&model = graph.model](std::span<const CommandId> counted) -> std::optional<Duration> {
    const auto last = round_trip(model, counted.back());
    if (!last) return std::nullopt;
    return *last + (model.call_of(counted.back()).begin - model.call_of(counted.front()).begin);
  };
  const auto count = std::ssize(launches.all);
  const auto add_totals = [&](auto total_of, std::string_view whole, std::string_view warm,
                              std::string_view mean) {
    const std::optional<Duration> all = total_of(launches.all),
                                  later = total_of(launches.all.subspan(1));
    add_value(interval, whole, all);
    if (!all || !later) return;
    // A program that warms up leaves its first launch out; one that does not may get a mean that
    // no launch took.
    if (count > 2) add_value(interval, warm, later);
    if (*all / count > *later / (count - 1) * 6 / 5)
      add_value(interval, mean, *all / count, "which a slow first launch inflates");
  };
  if (count < 2) return interval;
  add_totals(runs, "the runs of all launches, added up",
             "the runs of all launches but the first, added up", "the mean run of all launches");
  add_totals(on_host, "all launches together, on the host's clock",
             "all launches but the first, on the host's clock",
             "the host's time for all launches, divided by their number");
  return interval;
}

// A stopwatch that was started too early: before a build, or before OpenCL was set up at all.
void add_early_starts(const Launches& launches, KernelProfile& profile) {
  const Model& model = launches.graph.model;
  const CallId launch = model.commands[launches.all.front()].call;
  const auto is_own = [&](const Call& call) {
    return model.threads[call.thread].process == model.threads[model.calls[launch].thread].process;
  };
  const ObjectId own_program = model.function_of(launches.all.front())->program;
  std::set<CallId> build_starts;
  for (const Program& program : model.programs) {
    const CallId created = model.objects[program.object].created;
    if (created > launch || !is_own(model.calls[created])) continue;
    if (build_starts.empty() || program.object == own_program) build_starts.insert(created);
    for (const Program::Build& build : program.builds)
      if (build.call < launch) profile.building += model.calls[build.call].duration();
  }
  Interval with_build{with_build_key}, with_setup{with_setup_key};
  const auto add_from = [&](Interval& interval, Time begin, std::string_view to_first,
                            std::string_view to_last) {
    for (const CommandId id : {launches.all.front(), launches.all.back()})
      for (const CommandId awaited : {id, transfers_around(model, id).second})
        if (const CallId seen = model.commands[awaited].completed_by)
          add_value(interval, id == launches.all.front() ? to_first : to_last,
                    model.calls[seen].end - begin);
  };
  for (const CallId start : build_starts)
    add_from(with_build, model.calls[start].begin,
             "a stopwatch around the build and the first launch",
             "a stopwatch around the build and all launches");
  add_from(with_setup, std::find_if(model.calls.begin(), model.calls.end(), is_own)->begin,
           "a stopwatch around OpenCL's start-up, the build and the first launch",
           "a stopwatch around OpenCL's start-up, the build and all launches");
  profile.intervals.push_back(with_build);
  profile.intervals.push_back(with_setup);
}

// How far a value is from a range's typical one, as a ratio's logarithm.
double distance_to(const Interval::Range& range, Duration value) {
  return std::abs(std::log(1.0 * std::max(value, 1ns) / std::max(range.typical, 1ns)));
}

bool fits(const Interval::Range& range, Duration value) {
  return (value >= range.low && value <= range.high) ||
         std::chrono::abs(value - range.typical) <= range.typical / 10;
}

std::string range_in_words(const Interval::Range& range) {
  if (!range.caveat.empty())
    return fmt::format("{}, {}", text::duration(range.typical), range.caveat);
  return range.low == range.high ? text::duration(range.typical)
                                 : fmt::format("usually {}", text::duration(range.typical));
}

// Stamps count nanoseconds, and are often divided by the wrong power of a thousand.
std::string remark_on_units(const KernelProfile& profile, Duration value) {
  const auto run = static_cast<double>(profile.steady_run.median.count());
  for (const auto& [factor, words] : {std::pair(1e3, "1,000 times"),
                                      {1e6, "a million times"},
                                      {1e-3, "a thousandth of"},
                                      {1e-6, "a millionth of"}})
    if (run > 0 && std::abs(static_cast<double>(value.count()) / (run * factor) - 1) <= 0.1)
      return fmt::format(
          " It is {} the kernel's own run: check your units, since stamps count nanoseconds.",
          words);
  return "";
}

}  // namespace

void list_intervals(const Launches& launches, KernelProfile& profile) {
  const Graph& graph = launches.graph;
  const Model& model = graph.model;
  Interval run{"start-to-end"}, life{"queued-to-end"}, trip{"host-round-trip"}, enqueue{"enqueue"},
      submit{"queued-to-submit"}, start{"submit-to-start"};
  for (const ShapeLaunches& shape :
       std::span(launches.shapes).first(std::min(shapes_considered, launches.shapes.size()))) {
    const auto add_stamped = [&](Interval& interval, std::string_view meaning, auto pick) {
      add_range(interval, meaning, shape.steady, [&](CommandId id) -> std::optional<Duration> {
        if (!graph.schedule.measured(id)) return std::nullopt;
        return pick(waterfall_of(launches, id));
      });
    };
    const auto stage = [](Stage which) {
      return [which](const Waterfall& one) { return one[which]; };
    };
    add_stamped(run,
                profile.shared_device ? "the kernel's run on a shared device, START to END"
                                      : "the kernel's own run, START to END",
                stage(Stage::run));
    add_stamped(life, "QUEUED to END, which includes the wait to start", queued_to_end);
    add_stamped(submit, "QUEUED to SUBMIT, before the kernel runs", stage(Stage::queued_to_submit));
    add_stamped(start, "SUBMIT to START, before the kernel runs", stage(Stage::submit_to_start));
    add_range(trip, "the host's round trip, from the enqueue to the end of the wait", shape.steady,
              [&](CommandId id) { return round_trip(model, id); });
    add_range(trip, "the host's round trip with the transfers around the launch", shape.steady,
              [&](CommandId id) { return trip_with_transfers(model, id); });
    add_values(trip, "the host's time for a batch of launches, divided by their number",
               times_per_launch(model, shape.all));
    add_range(enqueue, "the time inside the enqueue call alone", shape.steady,
              [&](CommandId id) { return model.call_of(id).duration(); });
  }
  profile.intervals = {run,
                       life,
                       trip,
                       submit,
                       start,
                       enqueue,
                       first_launch_interval(launches, profile),
                       all_launches_interval(launches, profile)};
  add_early_starts(launches, profile);
}

}  // namespace profile

Measured match_measured(const KernelProfile& profile, model::Duration value) {
  struct Match {
    const Interval* interval;
    const Interval::Range* range;
    double distance;
  };
  // All within a tenth are as good, and then the plainest reading, which is listed first, wins.
  // Some outlier is near to many a number, so it yields to an interval whose usual value is.
  constexpr double as_good = 0.1, exceptional = 0.1;
  std::vector<Match> matches;
  std::optional<Match> nearest;
  for (const Interval& interval : profile.intervals) {
    std::optional<Match> best;
    for (const Interval::Range& range : interval.ranges) {
      const Match match{&interval, &range,
                        std::max(profile::distance_to(range, value), as_good) +
                            (range.caveat.empty() ? 0 : exceptional)};
      if (!nearest || match.distance < nearest->distance) nearest = match;
      if (profile::fits(range, value) && (!best || match.distance < best->distance)) best = match;
    }
    if (best) matches.push_back(*best);
  }
  std::stable_sort(matches.begin(), matches.end(),
                   [](const Match& a, const Match& b) { return a.distance < b.distance; });

  Measured measured{value};
  std::vector<std::string> others;
  for (const Match& match : matches) {
    if (!measured.matches.empty()) others.emplace_back(match.interval->key);
    measured.matches.push_back(match.interval);
  }
  const std::string yours = text::duration(value);
  if (!matches.empty())
    measured.verdict = fmt::format("Your {} matches {} ({}).", yours, matches[0].range->meaning,
                                   profile::range_in_words(*matches[0].range));
  else if (const auto claimed = profile.claimed_run;
           claimed && profile::fits({*claimed, *claimed, *claimed}, value))
    measured.verdict = fmt::format(
        "Your {} is what the driver's stamps say, but it is not the kernel's time.", yours);
  else if (nearest)
    measured.verdict =
        fmt::format("Your {} matches nothing in this trace. The nearest is {} ({}).", yours,
                    nearest->range->meaning, profile::range_in_words(*nearest->range));
  if (!matches.empty() && (matches[0].interval->key == profile::with_build_key ||
                           matches[0].interval->key == profile::with_setup_key))
    measured.verdict += fmt::format(
        " Building took {} of that: build and launch once first, and then start the stopwatch.",
        text::duration(profile.building));
  if (matches.empty() || matches[0].distance > as_good)
    measured.verdict += profile::remark_on_units(profile, value);
  if (!others.empty()) measured.verdict += fmt::format(" It also fits {}.", text::join_and(others));
  return measured;
}

}  // namespace clwhy::diagnose
