#include "profile/judge.hpp"

#include <cmath>
#include <numeric>

#include <algorithm>
#include "profile/figures.hpp"
#include "profile/rules/rules.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::profile {
namespace {

using namespace std::chrono_literals;

constexpr double least_measured_gain = 1.15, least_estimated_gain = 1.25;
// A later fix is the harder one, and is chosen only if it gains this much more.
constexpr double worth_more_work = 1.25;
constexpr double bounding_gain = 1.5, notable_share = 0.05, no_slower = 0.95;
constexpr model::Duration least_saving = 1us;
constexpr size_t most_calibrated_lines = 3;

struct Verdict {
  const Suspicion* suspicion;
  const Fix* fix;
  double gain;
  bool is_measured;
};

// No change takes a kernel past the device's limits.
double most_gain(const Measures& measures) {
  constexpr double running_share_of_an_empty_launch = 0.25;
  const std::optional<Roofline>& roofline = measures.roofline;
  if (!roofline || roofline->limit_ns <= 0) return HUGE_VAL;
  return static_cast<double>(roofline->points.back().time.count()) / roofline->limit_ns /
         (roofline->bound == Bound::launch ? running_share_of_an_empty_launch : 1);
}

std::optional<Verdict> weigh(const Suspicion& suspicion, std::span<const Outcome> outcomes,
                             double most_gain) {
  std::optional<Verdict> best;
  auto outcome = outcomes.begin();
  bool is_refuted = false;
  for (const Fix& fix : suspicion.fixes) {
    if (!fix.experiment || outcome == outcomes.end()) continue;
    const std::optional<double> speedup = (outcome++)->speedup;
    is_refuted |= speedup.has_value();
    if (speedup && *speedup >= (best ? best->gain * worth_more_work : least_measured_gain))
      best = {&suspicion, &fix, *speedup, true};
  }
  const double estimate = std::min(suspicion.estimate, most_gain);
  if (best || estimate < least_estimated_gain) return best;
  // A fix that no experiment can try stands on the model, and so do all where none could run.
  for (const Fix& fix : suspicion.fixes)
    if (fix.is_evident && (!fix.experiment || !is_refuted))
      return Verdict{&suspicion, &fix, estimate, false};
  return std::nullopt;
}

std::string times_text(double gain) { return fmt::format("{:.{}f}×", gain, gain < 2 ? 2 : 1); }

diagnose::Finding finding_of(const Measures& measures, const Verdict& verdict,
                             const Profile& profile, model::Duration run_time) {
  const Suspicion& suspicion = *verdict.suspicion;
  diagnose::Finding finding = suspicion.finding;
  finding.rule = suspicion.rule->id;
  finding.confidence =
      verdict.is_measured ? diagnose::Confidence::likely : diagnose::Confidence::possible;
  finding.remedy = verdict.fix->remedy;
  finding.call = measures.subject.model.commands[profile.launch].call;
  finding.kernels = {profile.kernel};
  finding.kernel_site = measures.lines[suspicion.line];
  finding.kernel_site->column = suspicion.column;
  finding.saving = diagnose::scaled(run_time, 1 - 1 / verdict.gain);
  finding.cost = *finding.saving;
  finding.evidence.insert(finding.evidence.begin(),
                          {{"speedup", verdict.gain}, {"measured", verdict.is_measured}});
  const model::Duration time = profile.time.value_or(0s);
  finding.gain = verdict.is_measured
                     ? fmt::format("{}, measured: {}, it took {} in place of {}.",
                                   times_text(verdict.gain), verdict.fix->tried,
                                   text::duration(diagnose::scaled(time, 1 / verdict.gain)),
                                   text::duration(time))
                     : fmt::format("perhaps {:.1f}×, by an estimate that no experiment has tested.",
                                   verdict.gain);
  return finding;
}

// With one line that matters, no experiment could move its share.
std::vector<uint32_t> lines_to_calibrate(const Measures& measures) {
  const std::vector<double> shares = line_shares(measures, {}),
                            removable = removable_shares(measures);
  if (std::ranges::count_if(shares, [](double it) { return it >= notable_share; }) < 2) return {};
  std::vector<uint32_t> lines(shares.size());
  std::iota(lines.begin(), lines.end(), 0);
  std::erase_if(lines, [&](uint32_t line) { return removable[line] < notable_share; });
  std::ranges::stable_sort(lines, std::greater(), [&](uint32_t line) { return removable[line]; });
  lines.resize(std::min(lines.size(), most_calibrated_lines));
  return lines;
}

// `names` has what the text calls each verdict's finding.
void give_verdict(const Measures& measures, const std::vector<Verdict>& verdicts,
                  const std::vector<std::string>& names, Profile& profile) {
  if (const std::optional<Roofline>& roofline = measures.roofline; roofline && roofline->bound) {
    profile.bound = name_of(*roofline->bound);
    profile.verdict = roofline->verdict;
  } else {
    profile.verdict = profile.time ? "What bounds it is unknown, since the device's limits are."
                                   : "What bounds it is unknown, since no launch of it was timed.";
  }
  const auto cause = std::ranges::find_if(verdicts, &Verdict::is_measured);
  if (cause == verdicts.end() || cause->gain < bounding_gain) return;
  profile.bound = cause->suspicion->rule->id;
  profile.verdict = fmt::format(
      "Bound by {}: {} of its time would go with {}.{}", cause->suspicion->cause,
      text::percent(1 - 1 / cause->gain), names[cause - verdicts.begin()],
      measures.roofline && !measures.roofline->limits.empty() ? " " + measures.roofline->limits
                                                              : "");
}

}  // namespace

void judge(const Measures& measures, const RunExperiments& run, model::Duration run_time,
           Profile& profile, const diagnose::Suppressions& suppressions) {
  // A kernel as short as an empty one has nothing to gain, and one near that no shares to measure.
  const bool is_short = measures.roofline && measures.roofline->bound == Bound::launch;
  const std::vector<Suspicion> suspicions = is_short && most_gain(measures) < least_measured_gain
                                                ? std::vector<Suspicion>()
                                                : suspect(measures);
  std::vector<Experiment> experiments;
  std::vector<size_t> firsts;
  for (const Suspicion& suspicion : suspicions) {
    firsts.push_back(experiments.size());
    for (const Fix& fix : suspicion.fixes)
      if (run && fix.experiment) experiments.push_back(*fix.experiment);
  }
  firsts.push_back(experiments.size());
  const std::vector<uint32_t> lines =
      run && !is_short ? lines_to_calibrate(measures) : std::vector<uint32_t>();
  for (const uint32_t line : lines) experiments.push_back({{kernel::WhatIf::cheapen, {line}}});
  const std::vector<Outcome> outcomes = run ? run(experiments) : std::vector<Outcome>();

  std::vector<Verdict> verdicts;
  std::vector<std::string> untested;
  for (size_t i = 0; i < suspicions.size(); i++) {
    const auto own = std::span(outcomes).subspan(firsts[i], firsts[i + 1] - firsts[i]);
    const std::optional<Verdict> verdict = weigh(suspicions[i], own, most_gain(measures));
    if (verdict &&
        (!profile.time || diagnose::scaled(*profile.time, 1 - 1 / verdict->gain) >= least_saving))
      verdicts.push_back(*verdict);
    else if (!own.empty() &&
             std::ranges::none_of(own, [](const Outcome& it) { return it.speedup.has_value(); }))
      untested.push_back(fmt::format("{} at line {}", suspicions[i].rule->id,
                                     measures.lines[suspicions[i].line].line));
  }
  if (!untested.empty())
    profile.notes.push_back(fmt::format(
        "Not judged, since the experiment failed or time ran out: {}.", text::join_and(untested)));
  std::ranges::stable_sort(verdicts, std::greater(), &Verdict::gain);
  std::vector<std::string> names;
  for (const Verdict& verdict : verdicts) {
    diagnose::Finding finding = finding_of(measures, verdict, profile, run_time);
    if (auto suppressed = suppressions.match(measures.subject.model, finding)) {
      profile.suppressed.push_back(std::move(*suppressed));
      names.emplace_back("a finding that is suppressed");
    } else {
      profile.findings.push_back(std::move(finding));
      names.push_back(fmt::format("finding {}", profile.findings.size()));
    }
  }
  give_verdict(measures, verdicts, names, profile);

  std::map<uint32_t, double> savings;
  for (size_t i = 0; i < lines.size(); i++)
    if (const auto speedup = outcomes[firsts.back() + i].speedup; speedup && *speedup > no_slower)
      savings[lines[i]] = std::max(0.0, 1 - 1 / *speedup);
  // What a fix at one line saved was that line's time.
  for (const Verdict& verdict : verdicts)
    if (verdict.is_measured && verdict.suspicion->is_on_one_line) {
      double& saving = savings[verdict.suspicion->line];
      saving = std::max(saving, 1 - 1 / verdict.gain);
    }
  add_figures(measures, savings, profile);
}

}  // namespace clwhy::profile
