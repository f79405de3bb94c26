#include "tune/search.hpp"

#include <algorithm>
#include <cmath>

#include "opencl/search.hpp"
#include "tune/rewrite_search.hpp"
#include "tune/size_search.hpp"

namespace clwhy::tune {
namespace {

constexpr size_t most_finalists = 5;
constexpr double disturbed_factor = 1.25;  // of a median over the least time
// Of a rewrite over sizes that suit only some of the launches: it may even be a little slower.
constexpr double least_gain_for_all_launches = 0.67;
constexpr int most_runs_in_a_timing = 9;
constexpr double least_gain = 1.1, least_gain_ns = 1000;
// For a gain that rests on a timing or two, since there was no time for more.
constexpr double least_gain_of_few_timings = 1.5;

// When each phase of a search ends, as a share of the time that the winner's checks leave.
namespace ends {

// Nothing new starts after `stop`, less the time for some trials. What runs at `kill` is ended.
struct Phase {
  double stop, kill;
  int spared_trials = 0;
};

constexpr double first_sizes = 0.17, first_sizes_with_macros = 0.5, choice_of_base = 0.68;
constexpr Phase rewrites{0.8, 0.85, 6}, pruning{0.85, 0.9, 3}, screening_of_stages{0.9, 0.93};
constexpr Phase other_sizes{0.8, 0.9};
constexpr double confirming_rewrites = 0.95, confirming_sizes_too = 0.98, search = 1;
// A step without its gain is worth a little of the checks' time.
constexpr double timing_of_stages = 1.06;

}  // namespace ends

// How the time is shared. The winner's checks come last, and take about as long as some builds and
// many launches.
class Schedule {
 public:
  Schedule(model::Duration began, const TrialOptions& options, const Journal& journal)
      : began_(began), end_(options.stop_at), journal_(journal) {}

  // A point in what is left beside the checks, from 0 to 1; earlier by the time for some trials.
  model::Duration at(double share, int trials = 0) const {
    const auto all = static_cast<double>((end_ - began_).count());
    const double checks =
        std::clamp(5 * journal_.longest_start_ns + 60 * journal_.trials[0].ns + 2e9, 0.2 * all,
                   std::max(0.5 * all, 0.2 * all));
    const double point = share * (all - checks);
    const double spared = trials * (journal_.longest_start_ns + journal_.trials[0].ns);
    return began_ + model::Duration(static_cast<int64_t>(point - std::min(spared, point / 3)));
  }

 private:
  model::Duration began_, end_;
  const Journal& journal_;
};

// The candidates take turns with the recorded launch, and the best then meets it on fresh timings.
std::optional<Finalist> confirm(Runner& runner, std::vector<Candidate> field, double& baseline_ns) {
  const double recorded_ns = runner.journal.trials[0].ns;
  field.resize(std::min(field.size(), most_finalists));
  std::erase_if(field, [&](const Candidate& it) { return runner.find(it)->ns > recorded_ns; });
  const bool is_long = !runner.has_time_for(60 * recorded_ns);
  if (is_long && !field.empty()) field.resize(1);
  std::erase_if(field, [&](const Candidate& it) {
    const Trial& trial = *runner.find(it);
    return !(trial.matches_perturbed || runner.has_time_for(trial.ns)) ||
           !runner.matches_everywhere(it);
  });
  field.insert(field.begin(), Candidate{});
  const opencl::SearchOptions plan{.screening_rounds = field.size() > 2               ? 2U
                                                       : is_long || field.size() == 2 ? 1U
                                                                                      : 9U,
                                   .finalists = 3,
                                   .final_rounds = 5,
                                   .confirming_rounds = is_long ? 5U : 9U,
                                   .least_gain = least_gain};
  std::vector<int> fresh(field.size());
  opencl::SearchResult result;
  // On a busy machine, each timing must be the least of several for even a large gain to show.
  for (int runs = 1; runs <= most_runs_in_a_timing; runs *= 3) {
    const auto timing = [&](size_t i) {
      const double known = runner.find(field[i])->ns;
      // A long launch must leave time for the short ones.
      if (!runner.has_time_for(is_long ? 3 * known : known)) return known;
      fresh[i]++;
      double least = HUGE_VAL;
      for (int run = 0; run < runs; run++) least = std::min(least, runner.time_again(field[i]));
      return least;
    };
    std::ranges::fill(fresh, 0);
    result = opencl::search(field.size(), timing, plan);
    if (result.winner || field.size() == 1 || !runner.has_time_for(60 * runs * recorded_ns) ||
        runner.find(field[1])->ns * least_gain_of_few_timings > runner.journal.trials[0].ns)
      break;
  }
  baseline_ns = result.times[0].value_or(recorded_ns);
  double ns = result.times[result.winner].value_or(recorded_ns);
  // Other programs interrupt a long launch more often than a short one, which would pass for a
  // gain.
  if (const double least = runner.find(field[result.winner])->ns;
      baseline_ns > disturbed_factor * runner.journal.trials[0].ns ||
      ns > disturbed_factor * least) {
    baseline_ns = runner.journal.trials[0].ns;
    ns = least;
  }
  const bool is_sure =
      std::min(fresh[0], fresh[result.winner]) >= static_cast<int>(plan.confirming_rounds);
  if (!result.winner || baseline_ns - ns < least_gain_ns ||
      baseline_ns < ns * (is_sure ? least_gain : least_gain_of_few_timings))
    return std::nullopt;
  return Finalist{field[result.winner].key(), baseline_ns, ns};
}

// The stages take turns too, and their least times are scaled to the confirmed ones.
void time_stages(Runner& runner, Finalist& finalist) {
  constexpr int rounds = 5;
  const std::vector<Candidate> stages =
      stages_of(runner.catalog, Candidate::from_key(finalist.key));
  std::vector<std::vector<double>> samples(stages.size());
  for (int round = 0; round < rounds; round++)
    for (size_t i = 0; i < stages.size(); i++)
      if (const auto known = runner.screen(stages[i]);
          known && (!round || runner.has_time_for(4 * *known)))
        samples[i].push_back(runner.has_time_for(4 * *known) ? runner.time_again(stages[i])
                                                             : *known);
  const double scale =
      samples.back().size() > 1 ? finalist.ns / std::ranges::min(samples.back()) : 1;
  for (size_t i = 0; i < stages.size(); i++)
    finalist.stages.emplace_back(stages[i].key(),
                                 samples[i].empty() ? 0 : scale * std::ranges::min(samples[i]));
  finalist.stages.back().second = finalist.ns;
}

// The best of the sizes and macros, unless rewrites on top of it would hold for fewer launches.
Candidate base_for_rewrites(Runner& runner) {
  const auto frees_of_groups = [](const kernel::RewriteOffer& it) {
    return it.rewrite == "global-id" && !it.factors.empty();
  };
  for (const Candidate& candidate : ranked(runner.journal, false)) {
    if (candidate.geometry->split ||
        (!candidate.recipe &&
         std::ranges::any_of(runner.catalog.offers({}).offers, frees_of_groups)))
      continue;
    return runner.is_faster(candidate, {}, least_gain) ? candidate : Candidate{};
  }
  return {};
}

SearchOutcome search_and_confirm(Runner& runner, const TrialOptions& options,
                                 const Schedule& schedule) {
  using namespace std::chrono_literals;
  const auto until = [&](double stop) { runner.set_times(schedule.at(stop), options.give_up_at); };
  const auto strictly_until = [&](const ends::Phase& phase, model::Duration least_time = 200ms) {
    runner.set_times(schedule.at(phase.stop, phase.spared_trials),
                     std::max(schedule.at(phase.kill), experiment::steady_now() + least_time));
  };
  until(ends::search);
  runner.set_standard();
  SearchOutcome outcome{runner.journal.trials[0].ns};
  if (runner.journal.unsteady.bytes[0]) return outcome;
  Candidate best;
  if (options.rewrite && runner.has_time_for(0)) {
    until(runner.catalog.recipes.size() > 1 ? ends::first_sizes_with_macros : ends::first_sizes);
    search_sizes(runner);
    until(ends::choice_of_base);
    best = base_for_rewrites(runner);
    outcome.base = best.key();
    strictly_until(ends::rewrites);
    best = search_rewrites(runner, best, options.hints);
    strictly_until(ends::pruning);
    if (!best.plan.empty()) best = pruned(runner, best);
    strictly_until(ends::screening_of_stages);
    for (const Candidate& stage :
         best.plan.empty() ? std::vector<Candidate>() : stages_of(runner.catalog, best))
      if (runner.has_time_for(0)) runner.screen(stage);
  }
  strictly_until(ends::other_sizes, 1s);
  search_sizes(runner);
  outcome.untried = runner.skipped();

  runner.journal.confirming = true;
  until(ends::confirming_rewrites);
  if (!best.plan.empty()) outcome.rewritten = confirm(runner, {best}, outcome.baseline_ns);
  until(outcome.rewritten ? ends::confirming_sizes_too : ends::search);
  outcome.plain = confirm(runner, ranked(runner.journal, false), outcome.baseline_ns);
  until(ends::search);
  if (outcome.rewritten && outcome.plain) {
    const Candidate plain = Candidate::from_key(outcome.plain->key);
    const bool reaches_further = !runner.catalog.holds_for_all_launches(plain) &&
                                 runner.catalog.holds_for_all_launches(best);
    if (!runner.is_faster(best, plain, reaches_further ? least_gain_for_all_launches : least_gain))
      outcome.rewritten.reset();
  }
  until(ends::timing_of_stages);
  if (!outcome.rewritten) return outcome;
  time_stages(runner, *outcome.rewritten);
  // Noise may have let in a last step that does harm.
  const auto [key, ns] = std::ranges::min(outcome.rewritten->stages, {}, [](const auto& stage) {
    return stage.second && !Candidate::from_key(stage.first).plan.empty() ? stage.second : HUGE_VAL;
  });
  if (ns * least_gain < outcome.rewritten->ns)
    if (auto shorter = confirm(runner, {Candidate::from_key(key)}, outcome.baseline_ns);
        shorter &&
        shorter->baseline_ns / shorter->ns > outcome.rewritten->baseline_ns / outcome.rewritten->ns)
      time_stages(runner, *(outcome.rewritten = shorter));
  return outcome;
}

}  // namespace

SearchOutcome run_search(Catalog& catalog, const Inputs& inputs, const TrialOptions& options,
                         model::Duration began, Journal& journal) {
  const Subject& subject = catalog.subject;
  const experiment::Cl cl = experiment::open_opencl();
  const experiment::Device device = experiment::choose_device(cl, subject.target(options.device));
  try {
    experiment::Bench bench(cl, device, subject, inputs);
    Runner runner(catalog, inputs, bench, journal, options.tolerance);
    return search_and_confirm(runner, options, Schedule(began, options, journal));
  } catch (const experiment::DriverRefused& error) {
    throw experiment::DriverRefused(fmt::format("cannot run `{}` as it was recorded, on {}: {}",
                                                subject.kernel, device.name, error.what()));
  }
}

}  // namespace clwhy::tune
