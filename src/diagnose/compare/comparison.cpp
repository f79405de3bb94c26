#include "diagnose/compare/comparison.hpp"
#include "diagnose/rule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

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

// The most that any of these findings says that overlapping host and device would save.
Duration overlap_in(const std::vector<PlacedFinding>& findings) {
  Duration most{};
  for (const PlacedFinding& placed : findings)
    if (rule_of(placed.finding).remedy == Remedy::overlap)
      most = std::max(most, placed.finding.saving.value_or(0ns));
  return most;
}

// Work that overlaps other work takes as long as ever, but leaves the critical path. That is a
// change if a finding which came or went predicts it, and the part moved by at least half as much.
Duration growth_by_overlap(const Difference& part, Duration predicted) {
  const int sign = predicted > 0ns ? 1 : -1;
  const Duration growth = std::min(sign * (part.after - part.before), abs(predicted));
  return growth > least_on_host && growth * 2 >= abs(predicted) ? sign * growth : 0ns;
}

// The findings that came and went are known by now.
void compare_parts(const Digest& before, const Digest& after, Comparison& comparison) {
  Duration lost_overlap = overlap_in(comparison.came) - overlap_in(comparison.went);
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
    } else if (const Duration moved = growth_by_overlap(difference, lost_overlap);
               moved != 0ns && (part == Part::host || part == Part::kernels)) {
      difference.verdict = moved > 0ns ? Verdict::slower : Verdict::faster;
      comparison.explained += moved;
      lost_overlap = {};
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

// Edits move lines and rename files, so a finding is known by its rule, call, function and kernels.
// Its place only tells like ones apart.
enum class Place : uint8_t { line, file, any };
std::string identity_of(const PlacedFinding& placed, Place place) {
  std::vector<std::string> kernels = placed.finding.kernels;
  // A blocking call names the kernels that it waited for most, and those vary from run to run.
  const Rule& rule = rule_of(placed.finding);
  if (rule.measure == CostInterval::call && rule.remedy == Remedy::overlap) kernels.clear();
  std::sort(kernels.begin(), kernels.end());
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}", placed.finding.rule, placed.call,
                     placed.frame.function, text::join(kernels, " "),
                     place == Place::any ? "" : text::base_name(placed.frame.file),
                     place == Place::line ? placed.frame.line : 0);
}

// One that is minor on the other side has only crossed a threshold.
std::vector<PlacedFinding> findings_only_in(const Digest& one, const Digest& other) {
  std::vector<PlacedFinding> only = one.findings;
  std::vector<const PlacedFinding*> unmatched;
  for (const PlacedFinding& placed : other.findings) unmatched.push_back(&placed);
  for (const Place place : {Place::line, Place::file, Place::any}) {
    std::multimap<std::string, const PlacedFinding*> others;
    for (const PlacedFinding* placed : unmatched)
      others.emplace(identity_of(*placed, place), placed);
    std::erase_if(only, [&](const PlacedFinding& placed) {
      const auto same = others.find(identity_of(placed, place));
      if (same == others.end()) return placed.finding.minor;
      others.erase(same);
      return true;
    });
    unmatched.clear();
    for (const auto& [identity, placed] : others) unmatched.push_back(placed);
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
  comparison.came = findings_only_in(after, before);
  comparison.went = findings_only_in(before, after);
  compare_parts(before, after, comparison);
  comparison.kernels = compare_rows(
      before.kernels, after.kernels, [](const std::string& name) { return name; }, least_per_launch,
      least_per_kernel);
  comparison.calls = compare_rows(
      before.calls, after.calls, [](model::Api api) { return trace::name_of(api); }, least_per_call,
      least_per_api);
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
