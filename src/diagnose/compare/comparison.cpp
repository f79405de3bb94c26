#include "diagnose/compare/comparison.hpp"
#include "diagnose/rule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::diagnose {
namespace {

using model::Duration;
using namespace std::chrono_literals;

// Below these, timers, caches and the scheduler decide.
constexpr Duration least_per_launch = 1us, least_per_kernel = 20us;
constexpr Duration least_per_call = 2us, least_per_api = 2ms;
constexpr Duration least_in_part = 1ms, least_in_run = 5ms, least_on_host = 10ms,
                   least_at_ends = 500ms;

bool changed(Verdict verdict) { return verdict != Verdict::same && verdict != Verdict::untimed; }

template <class Key, class Name>
std::vector<ComparedRow> compare_rows(const std::map<Key, Measure>& before,
                                      const std::map<Key, Measure>& after, Name name_of,
                                      Duration least_each, Duration least) {
  std::map<Key, ComparedRow> joined;
  for (const auto& [key, measure] : before) joined[key].before = measure;
  for (const auto& [key, measure] : after) joined[key].after = measure;
  std::vector<ComparedRow> rows;
  for (auto& [key, row] : joined) {
    row.name = name_of(key);
    const auto count = static_cast<int64_t>(std::min(row.before.count, row.after.count));
    row.difference = difference_of(row.before, row.after, std::max(least, least_each * count));
    rows.push_back(std::move(row));
  }
  const auto weight = [](const ComparedRow& row) {
    const Difference& d = row.difference;
    return std::pair(changed(d.verdict), changed(d.verdict) ? abs(d.after - d.before) : d.after);
  };
  std::stable_sort(rows.begin(), rows.end(),
                   [&](auto& a, auto& b) { return weight(a) > weight(b); });
  return rows;
}

Measure all_kernels(const Digest& digest) {
  Measure all;
  for (const auto& [name, measure] : digest.kernels) all.add(measure);
  return all;
}

// How many events there were of the kind that a part's time goes into.
uint64_t events_behind(const Digest& digest, Part part) {
  using model::Action;
  uint64_t count = 0;
  for (const auto& [api, measure] : digest.calls) {
    const Action action = trace::action_of(api);
    const trace::Type made = trace::signature_of(api).result;
    const bool counts =
        part == Part::build     ? action == Action::build
        : part == Part::startup ? made == trace::Type::context || made == trace::Type::queue
        : part == Part::allocation
            ? made == trace::Type::mem || action == Action::allocate
            : part == Part::latency && (action == Action::wait || trace::enqueues(action));
    if (counts) count += measure.count;
  }
  return count;
}

// Building, starting and allocating vary manifold with caches, so there only their number counts.
Verdict verdict_by_count(const Digest& before, const Digest& after, Part part) {
  if (part == Part::latency) {
    if (after.waits.count > 2 * before.waits.count + 10) return Verdict::slower;
    if (before.waits.count > 2 * after.waits.count + 10) return Verdict::faster;
  }
  const uint64_t was = events_behind(before, part), is = events_behind(after, part);
  return is * 10.0 > was * 12.0   ? Verdict::slower
         : was * 10.0 > is * 12.0 ? Verdict::faster
                                  : Verdict::same;
}

// A part is one figure a run, so it has no spread of its own: the events behind it must agree.
Difference difference_behind(const Digest& before, const Digest& after, Part part) {
  if (part == Part::kernels) {
    const Difference kernels =
        difference_of(all_kernels(before), all_kernels(after), least_in_part);
    return kernels.verdict == Verdict::untimed
               ? difference_of(before.waits, after.waits, least_in_part)
               : kernels;
  }
  if (part == Part::transfers)
    return difference_of(before.transfers, after.transfers, least_in_part);
  if (part == Part::host) {
    const Difference between = difference_of(before.host, after.host, least_on_host);
    return changed(between.verdict) ? between
                                    : difference_of(before.ends, after.ends, least_at_ends);
  }
  return {verdict_by_count(before, after, part), before.parts[part], after.parts[part]};
}

void compare_parts(const Digest& before, const Digest& after, Comparison& comparison) {
  for (const Part part : all_parts) {
    Difference difference{Verdict::same, before.parts[part], after.parts[part]};
    const Difference behind = difference_behind(before, after, part);
    const int sign = behind.verdict == Verdict::slower || behind.verdict == Verdict::added ? 1 : -1;
    // Work that grew off the critical path delays nothing, and the path has noise of its own.
    const Duration growth = std::min(sign * (difference.after - difference.before),
                                     sign * (behind.after - behind.before));
    if (changed(behind.verdict) && growth > least_in_part) {
      difference.verdict = sign > 0 ? Verdict::slower : Verdict::faster;
      comparison.explained += sign * growth;
    }
    const bool sets_up =
        part == Part::startup || part == Part::build || part == Part::launch_compile;
    if (!sets_up || changed(difference.verdict)) comparison.working += difference.before;
    if (part == Part::transfers) comparison.transfers = behind;
    comparison.parts.push_back({part, difference});
  }
  Difference& wall = comparison.wall;
  wall = {Verdict::same, before.run.end.time_since_epoch(), after.run.end.time_since_epoch()};
  const Duration least = std::max(least_in_run, comparison.working / 50);
  if (abs(comparison.explained) <= least) comparison.explained = {};
  if (comparison.explained > 0ns && (wall.after - wall.before) * 2.0 > comparison.explained)
    wall.verdict = Verdict::slower;
  if (comparison.explained < 0ns && (wall.after - wall.before) * 2.0 < comparison.explained)
    wall.verdict = Verdict::faster;
}

// Edits move lines, so a finding is known by its rule, call, file, function and kernels. One that
// is minor on the other side has only crossed a threshold.
std::vector<PlacedFinding> findings_only_in(const Digest& one, const Digest& other) {
  const auto identity = [](const PlacedFinding& placed) {
    std::vector<std::string> kernels = placed.finding.kernels;
    // A blocking call names the kernels that it waited for most, and those vary from run to run.
    const Rule& rule = rule_of(placed.finding);
    if (rule.measure == CostInterval::call && rule.remedy == Remedy::overlap) kernels.clear();
    std::sort(kernels.begin(), kernels.end());
    return fmt::format("{}\n{}\n{}\n{}\n{}", placed.finding.rule, placed.call,
                       text::base_name(placed.frame.file), placed.frame.function,
                       text::join(kernels, " "));
  };
  std::multiset<std::pair<std::string, uint32_t>> others;
  for (const PlacedFinding& placed : other.findings)
    others.emplace(identity(placed), placed.frame.line);
  std::vector<const PlacedFinding*> moved;
  for (const PlacedFinding& placed : one.findings) {
    if (const auto same = others.find({identity(placed), placed.frame.line}); same != others.end())
      others.erase(same);
    else if (!placed.finding.minor)
      moved.push_back(&placed);
  }
  std::vector<PlacedFinding> only;
  for (const PlacedFinding* placed : moved) {
    const auto same = others.lower_bound({identity(*placed), 0});
    if (same != others.end() && same->first == identity(*placed))
      others.erase(same);
    else
      only.push_back(*placed);
  }
  return only;
}

// A warm-up is a launch more, which nobody wants called a regression.
bool gained_a_warm_up(const Comparison& comparison, const ComparedRow& kernel) {
  return kernel.after.count > kernel.before.count &&
         std::any_of(comparison.went.begin(), comparison.went.end(),
                     [&](const PlacedFinding& gone) {
                       const auto& kernels = gone.finding.kernels;
                       return rule_of(gone.finding).remedy == Remedy::warm_up &&
                              std::count(kernels.begin(), kernels.end(), kernel.name);
                     });
}

}  // namespace

Comparison compare(const Digest& before, const Digest& after) {
  Comparison comparison;
  compare_parts(before, after, comparison);
  comparison.kernels = compare_rows(
      before.kernels, after.kernels, [](const std::string& name) { return name; }, least_per_launch,
      least_per_kernel);
  comparison.calls = compare_rows(
      before.calls, after.calls, [](model::Api api) { return trace::name_of(api); }, least_per_call,
      least_per_api);
  comparison.came = findings_only_in(after, before);
  comparison.went = findings_only_in(before, after);
  using How = trace::run_end::How;
  comparison.newly_fails =
      before.run.how == How::exited && !before.run.code &&
      (after.run.how == How::signalled || (after.run.how == How::exited && after.run.code));
  return comparison;
}

std::vector<std::string> regressions(const Comparison& comparison, double threshold) {
  std::vector<std::string> found;
  if (comparison.newly_fails) found.emplace_back("the program now fails");
  Duration kernel_time{}, warm_ups{};
  for (const ComparedRow& kernel : comparison.kernels) kernel_time += kernel.difference.before;
  for (const ComparedRow& kernel : comparison.kernels) {
    const Difference& difference = kernel.difference;
    if (gained_a_warm_up(comparison, kernel)) {
      warm_ups += std::max(kernel.after.elapsed - kernel.before.elapsed, 0ns);
      continue;
    }
    const double fraction = difference.fraction().value_or(0);
    // Of a hundred small kernels, one would stray on every run.
    const bool matters = (difference.after - difference.before) * 100.0 >= kernel_time;
    if (difference.verdict == Verdict::slower && fraction > threshold && matters)
      found.push_back(fmt::format("`{}` takes {} longer", kernel.name, text::percent(fraction)));
  }
  const Difference& transfers = comparison.transfers;
  if (transfers.verdict == Verdict::slower && transfers.fraction() > threshold &&
      (transfers.after - transfers.before) * 20.0 >= comparison.working)
    found.push_back(
        fmt::format("transfers take {} longer", text::percent(transfers.fraction().value_or(0))));
  const Duration added = comparison.explained - warm_ups;
  const double growth =
      static_cast<double>(added.count()) / std::max<double>(1, comparison.working.count());
  if (growth > threshold)
    found.push_back(fmt::format("the changes add {} to the run, or {} of its working time",
                                text::duration(added), text::percent(growth)));
  return found;
}

}  // namespace clwhy::diagnose
