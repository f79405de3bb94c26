#include "tune/runner.hpp"

#include <cmath>
#include <cstdlib>

#include <algorithm>
#include "tune/perturb.hpp"

namespace clwhy::tune {
namespace {

using experiment::steady_now;
using State = Trial::State;

constexpr auto compile_allowance = std::chrono::minutes(3);
constexpr auto launch_allowance = std::chrono::seconds(20);  // a launch may compile too
// A first run also loads the code, so only one that is slower by this much more is surely slow.
constexpr double first_run_doubt_ns = 20e6;
constexpr double slow_factor = 3, close_factor = 1.25;
// Short launches are timed until they have taken this long in all.
constexpr double enough_timing_ns = 20e6, long_launch_ns = 300e6;
constexpr int most_timings = 7;

model::Duration as_duration(double ns) { return model::Duration(static_cast<int64_t>(ns)); }

}  // namespace

Runner::Runner(Catalog& catalog, const Inputs& inputs, experiment::Bench& bench, Journal& journal,
               double tolerance)
    : catalog(catalog),
      journal(journal),
      inputs_(inputs),
      bench_(bench),
      tolerance_(tolerance),
      recorded_(catalog.subject, inputs),
      fastest_ns_(HUGE_VAL) {
  for (uint32_t i = 0; i < journal.count; i++) {
    trials_[journal.trials[i].key.get()] = i;
    if (journal.trials[i].state == State::passed)
      fastest_ns_ = std::min(fastest_ns_, journal.trials[i].ns);
  }
}

void Runner::set_times(model::Duration stop, model::Duration kill) {
  stop_ = stop;
  kill_ = kill;
  allow(compile_allowance);
}

bool Runner::has_time_for(double ns) const { return steady_now() + as_duration(ns) < stop_; }

void Runner::allow(model::Duration time) {
  journal.ends_a_phase = steady_now() + time >= kill_;
  journal.deadline_ns = std::min(steady_now() + time, kill_).count();
}

const Trial* Runner::find(const Candidate& candidate) const {
  const auto found = trials_.find(candidate.key());
  return found == trials_.end() ? nullptr : &journal.trials[found->second];
}

// Null if there is no room or time for it.
Trial* Runner::begin_trial(const Candidate& candidate) {
  const std::string key = candidate.key();
  const auto known = trials_.find(key);
  if (known != trials_.end() && journal.trials[known->second].state != State::running)
    return nullptr;
  if (!candidate.is_recorded() &&
      (journal.count == Journal::capacity || key.size() >= sizeof Trial::key ||
       !has_time_for(journal.longest_start_ns / 2 + 2 * fastest_ns_))) {
    skipped_.insert(key);
    return nullptr;
  }
  if (known != trials_.end()) return &journal.trials[known->second];
  skipped_.erase(key);
  journal.trials[trials_[key] = journal.count].key.set(key);
  return &journal.trials[journal.count++];
}

template <class Work>
void Runner::guarded(Trial& trial, Work work) {
  journal.active = static_cast<uint32_t>(&trial - journal.trials);
  try {
    work();
  } catch (const experiment::DriverRefused& error) {
    if (!journal.active) throw;
    if (journal.active != Journal::perturbing) trial.reject(error.what());
    // Releasing anything in a damaged process could crash it.
    if (!std::string_view(error.what()).starts_with("does not build")) std::_Exit(0);
  }
  journal.active = Journal::nobody;
  allow(compile_allowance);
}

const experiment::Built& Runner::built_for(const Candidate& candidate) {
  // A plan may be carried out otherwise for other sizes.
  const std::string key =
      Candidate{candidate.recipe, candidate.plan.empty() ? std::nullopt : candidate.geometry,
                candidate.plan}
          .key();
  if (const auto known = built_.find(key); known != built_.end()) return known->second;
  allow(compile_allowance);
  return built_.emplace(key, bench_.build(catalog.setup(candidate).units)).first->second;
}

experiment::LaunchTime Runner::run(const Candidate& candidate, Standard& standard) {
  const experiment::Built& built = built_for(candidate);
  const Setup setup = catalog.setup(candidate);
  allow(compile_allowance);
  standard.load(bench_.memory(), std::exchange(loaded_, &standard) == &standard);
  allow(journal.has_standard ? launch_allowance + as_duration(50 * journal.trials[0].ns)
                             : kill_ - steady_now());
  const experiment::LaunchTime time = setup.run(bench_, built);
  allow(compile_allowance);
  return time;
}

bool Runner::compare(Standard& standard, Trial& trial, std::string_view where) {
  const auto problem = standard.difference(bench_.memory(), tolerance_, trial.largest_error);
  if (!problem) return true;
  loaded_ = nullptr;
  trial.reject(std::string(where) + *problem);
  return false;
}

void Runner::set_standard() {
  if (journal.has_standard) return;
  Trial& trial = *begin_trial({});
  guarded(trial, [&] {
    const model::Duration began = steady_now();
    trial.ns = run({}, recorded_).running_ns;
    journal.longest_start_ns = static_cast<double>((steady_now() - began).count()) - trial.ns;
    recorded_.take_output(bench_.memory());
    journal.changes_nothing = recorded_.changes_nothing();
    journal.has_standard = trial.matches_perturbed = true;
    trial.state = State::passed;
    // Where a second run would take much of the time, variants that differ show the same.
    for (int turn = 0;
         turn < 2 && (trial.ns < long_launch_ns || (!turn && has_time_for(15 * trial.ns)));
         turn++) {
      trial.ns = std::min(trial.ns, run({}, recorded_).span_ns);
      if (!compare(recorded_, trial)) journal.unsteady = trial.reason;
      trial.state = State::passed;
    }
  });
  fastest_ns_ = trial.ns;
}

Standard* Runner::perturbed_standard() {
  if (perturbed_ || journal.perturbation >= perturbations)
    return perturbed_ ? &*perturbed_ : nullptr;
  const uint32_t active = std::exchange(journal.active, Journal::perturbing);
  for (; journal.perturbation < perturbations; journal.perturbation++) {
    std::vector<std::string> contents = perturbed(catalog.subject, inputs_, journal.perturbation);
    if (std::ranges::all_of(contents, &std::string::empty)) continue;
    perturbed_.emplace(catalog.subject, inputs_, std::move(contents));
    loaded_ = nullptr;
    run({}, *perturbed_);
    perturbed_->take_output(bench_.memory());
    if (journal.trials[0].ns > long_launch_ns) break;
    run({}, *perturbed_);
    if (double error = 0; !perturbed_->difference(bench_.memory(), tolerance_, error)) break;
    perturbed_.reset();
    loaded_ = nullptr;
  }
  journal.active = active;
  return perturbed_ ? &*perturbed_ : nullptr;
}

void Runner::try_out(const Candidate& candidate, Trial& trial) {
  const model::Duration began = steady_now();
  if (const std::string& obstacle = catalog.rewritten(candidate).obstacle; !obstacle.empty())
    return trial.reject(obstacle);
  if (journal.changes_nothing && candidate.plan.empty() && catalog.is_for_these_sizes(candidate) &&
      (candidate.recipe || !candidate.geometry->split))
    return trial.reject("cannot be checked, since this launch changes no memory");
  if (const auto broken =
          opencl::broken_rule(catalog.setup(candidate).launches[0], built_for(candidate).limits);
      broken && !candidate.plan.empty() && !catalog.rewritten(candidate).needs_local)
    return trial.reject(broken->problem);
  if (!recorded_.has_output()) {
    run({}, recorded_);
    recorded_.take_output(bench_.memory());
  }
  // The first run may compile between a launch and its tail.
  trial.ns = run(candidate, recorded_).running_ns;
  journal.longest_start_ns =
      std::max(0.8 * journal.longest_start_ns,
               static_cast<double>((steady_now() - began).count()) - trial.ns);
  if (!compare(recorded_, trial)) return;
  double total = 0;
  for (int turn = 0; turn < most_timings; turn++) {
    if (trial.ns > slow_factor * fastest_ns_ + (turn ? 0 : first_run_doubt_ns) ||
        (turn >= 2 && total > enough_timing_ns) ||
        (trial.ns > long_launch_ns && (turn || !has_time_for(10 * trial.ns))))
      break;
    const double ns = run(candidate, recorded_).span_ns;
    trial.ns = !turn && catalog.geometry_of(candidate).split ? ns : std::min(trial.ns, ns);
    total += ns;
    if (!turn && !compare(recorded_, trial)) return;
  }
  trial.state = State::passed;
}

std::optional<double> Runner::screen(const Candidate& candidate) {
  if (Trial* trial = begin_trial(candidate)) guarded(*trial, [&] { try_out(candidate, *trial); });
  const Trial* trial = find(candidate);
  if (!trial || trial->state != State::passed) return std::nullopt;
  // The search builds on a rewrite, so it must know early if that rounds otherwise.
  if (!candidate.plan.empty() && trial->ns < close_factor * fastest_ns_ &&
      !matches_everywhere(candidate))
    return std::nullopt;
  fastest_ns_ = std::min(fastest_ns_, trial->ns);
  return trial->ns;
}

bool Runner::matches_everywhere(const Candidate& candidate) {
  Trial& trial = journal.trials[trials_.at(candidate.key())];
  if (trial.state == State::passed && !trial.matches_perturbed)
    guarded(trial, [&] {
      Standard* standard = perturbed_standard();
      if (standard) run(candidate, *standard);
      trial.matches_perturbed = !standard || compare(*standard, trial, "on perturbed inputs, ");
    });
  return trial.state == State::passed && trial.matches_perturbed;
}

double Runner::time_again(const Candidate& candidate) {
  Trial& trial = journal.trials[trials_.at(candidate.key())];
  double ns = trial.ns;
  guarded(trial, [&] { ns = run(candidate, recorded_).span_ns; });
  trial.ns = std::min(trial.ns, ns);
  return ns;
}

bool Runner::is_faster(const Candidate& one, const Candidate& other, double factor) {
  if (!screen(one)) return false;
  if (!screen(other)) return true;
  const double &ours = find(one)->ns, &theirs = find(other)->ns;
  for (int turn = 0; turn < 3 && ours * factor < close_factor * theirs &&
                     theirs < 1.5 * factor * ours && has_time_for(20 * (ours + theirs));
       turn++) {
    time_again(one);
    time_again(other);
  }
  return ours * factor < theirs;
}

std::optional<opencl::Limits> Runner::limits_of(const Candidate& candidate) {
  std::optional<opencl::Limits> limits;
  const Trial* known = find(candidate);
  if (known && known->state != State::passed && known->state != State::running) return limits;
  if (!known && !has_time_for(journal.longest_start_ns))
    return skipped_.insert(candidate.key()), limits;
  Trial* trial = known ? &journal.trials[trials_.at(candidate.key())] : begin_trial(candidate);
  if (trial) guarded(*trial, [&] { limits = built_for(candidate).limits; });
  return limits;
}

}  // namespace clwhy::tune
