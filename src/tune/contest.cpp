#include "tune/contest.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "opencl/search.hpp"
#include "tune/bench.hpp"
#include "tune/difference.hpp"

namespace clwhy::replay::tune {
namespace {

using State = Trial::State;

constexpr auto compile_allowance = std::chrono::minutes(3);
constexpr auto launch_allowance = std::chrono::seconds(20);  // a launch may compile too
constexpr size_t most_finalists = 7;
constexpr double least_gain = 1.1, least_gain_ns = 1000, first_run_doubt_ns = 20e6;

class Contest {
 public:
  Contest(const Subject& subject, const Inputs& inputs, const std::vector<Recipe>& recipes,
          const TrialOptions& options, Bench& bench, Ledger& ledger)
      : subject_(subject),
        inputs_(inputs),
        recipes_(recipes),
        options_(options),
        bench_(bench),
        ledger_(ledger) {}

  // Runs the recorded launch, whose output every variant must match.
  void set_standard() {
    if (!ledger_.planned_recipes) plan_next_recipe();
    Trial& recorded = ledger_.trials[0];
    if (recorded.state == State::rejected) throw DriverRefused(recorded.reason.get());
    const Built& built = built_for(0);
    ledger_.allow(compile_allowance + options_.budget +
                  50 * subject_.recorded_time.value_or(model::Duration()));
    recorded.ns = bench_.run(built, recorded.geometry).running_ns;
    expected_.resize(subject_.stores.size());
    for (size_t i = 0; i < expected_.size(); i++) {
      if (bench_.memory().overran(i))
        throw DriverRefused(
            fmt::format("writes past the end of {}; `clwhy replay --emulate` shows where",
                        subject_.stores[i].name));
      bench_.memory().read(i, expected_[i]);
      if (expected_[i] == inputs_.of(i)) std::string().swap(expected_[i]);
      dirty_.push_back(!expected_[i].empty());
    }
    ledger_.changes_nothing = std::count(dirty_.begin(), dirty_.end(), true) == 0;
    screen(0);
    if (recorded.state != State::rejected) return;
    ledger_.unsteady = recorded.reason;
    recorded.state = State::passed;
  }

  void screen_all(model::Duration stop_at) {
    while (!ledger_.unsteady.bytes[0] && steady_now() < stop_at) {
      // Each build gets one trial before any gets a second.
      const uint32_t next =
          ledger_.planned_recipes < recipes_.size() && ledger_.count < Ledger::capacity
              ? plan_next_recipe()
              : most_promising();
      if (!next) return;
      if (ledger_.trials[next].state == State::untried) screen(next);
    }
  }

  void confirm() {
    ledger_.confirming = true;
    const std::vector<uint32_t> field = finalists();
    opencl::SearchOptions plan{
        .screening_rounds = 2, .finalists = 3, .final_rounds = 5, .least_gain = least_gain};
    if (20 * ledger_.trials[0].ns > static_cast<double>(options_.budget.count()))
      plan = {
          .screening_rounds = 1, .finalists = 1, .confirming_rounds = 5, .least_gain = least_gain};
    else if (field.size() == 1)
      plan.screening_rounds = 9;
    const opencl::SearchResult result = opencl::search(
        field.size(),
        [&](size_t i) {
          const auto time = attempt(field[i], i != 0);
          return time ? std::optional(time->span_ns) : std::nullopt;
        },
        plan);
    for (size_t i = 0; i < field.size(); i++)
      if (const auto time = result.times[i]) ledger_.trials[field[i]].ns = *time;
    const bool gains =
        ledger_.trials[0].ns - ledger_.trials[field[result.winner]].ns >= least_gain_ns;
    ledger_.winner = gains ? field[result.winner] : 0;
    ledger_.speedup = gains ? result.speedup : 1;
  }

 private:
  const Built& built_for(uint32_t recipe) {
    if (const auto known = built_.find(recipe); known != built_.end()) return known->second;
    ledger_.allow(compile_allowance);
    return built_.emplace(recipe, bench_.build(recipes_[recipe])).first->second;
  }

  // Returns the recipe's first trial.
  uint32_t plan_next_recipe() {
    const uint32_t recipe = ledger_.planned_recipes++, first = ledger_.active = ledger_.count++;
    ledger_.trials[first] = {recipe, {subject_.size}};
    try {
      const auto geometries = plan_geometries(subject_, recipes_[recipe], built_for(recipe).limits);
      if (geometries.empty()) throw DriverRefused("allows no local size that fits the launch");
      ledger_.count--;
      for (const Geometry& geometry : geometries)
        if (ledger_.count < Ledger::capacity) ledger_.trials[ledger_.count++] = {recipe, geometry};
    } catch (const DriverRefused& error) {
      ledger_.trials[first].reject(error.what());
    }
    return first;
  }

  // An untried variant of the build that has done best; 0 if there is none.
  uint32_t most_promising() const {
    std::vector<double> best(recipes_.size(), HUGE_VAL);
    for (const Trial& trial : std::span(ledger_.trials, ledger_.count))
      if (trial.state == State::passed) best[trial.recipe] = std::min(best[trial.recipe], trial.ns);
    uint32_t found = 0;
    for (uint32_t i = 1; i < ledger_.count; i++)
      if (ledger_.trials[i].state == State::untried &&
          (!found || best[ledger_.trials[i].recipe] < best[ledger_.trials[found].recipe]))
        found = i;
    return found;
  }

  void screen(uint32_t index) {
    Trial& trial = ledger_.trials[index];
    const Recipe& recipe = recipes_[trial.recipe];
    ledger_.tried++;
    if (index && ledger_.changes_nothing && (trial.recipe || recipe.traits.sees_groups()))
      return trial.reject("cannot be checked, since this launch changes no memory");
    const auto first = attempt(index, true);
    if (!first) return;
    trial.state = State::passed;
    // The first run loads the variant's code, and may compile it between a launch and its tail.
    trial.ns = first->running_ns;
    for (int run = 2; run <= 3; run++) {
      const double doubt = run == 2 ? first_run_doubt_ns : 0;
      if (index && trial.ns > 3 * fastest_ns_ + doubt) break;
      const auto again = attempt(index, true);
      if (!again) return;
      trial.ns = run == 2 ? again->span_ns : std::min(trial.ns, again->span_ns);
    }
    if (trial.state == State::passed) fastest_ns_ = std::min(fastest_ns_, trial.ns);
  }

  std::vector<uint32_t> finalists() const {
    std::vector<uint32_t> field;
    for (uint32_t i = 1; i < ledger_.count; i++)
      if (ledger_.trials[i].state == State::passed &&
          ledger_.trials[i].ns < 1.2 * ledger_.trials[0].ns)
        field.push_back(i);
    std::sort(field.begin(), field.end(),
              [&](uint32_t a, uint32_t b) { return ledger_.trials[a].ns < ledger_.trials[b].ns; });
    field.resize(std::min(field.size(), most_finalists));
    field.insert(field.begin(), 0);
    return field;
  }

  // One run from the recorded inputs. Empty if that rejected the variant.
  std::optional<LaunchTime> attempt(uint32_t index, bool check) {
    Trial& trial = ledger_.trials[ledger_.active = index];
    try {
      const Built& built = built_for(trial.recipe);
      ledger_.allow(compile_allowance);
      for (size_t i = 0; i < dirty_.size(); i++) {
        if (dirty_[i]) bench_.memory().restore(i);
        dirty_[i] = !expected_[i].empty();
      }
      ledger_.allow(launch_allowance +
                    model::Duration(static_cast<int64_t>(50 * ledger_.trials[0].ns)));
      const LaunchTime time = bench_.run(built, trial.geometry);
      ledger_.allow(compile_allowance);
      // Also for the baseline, so that it meets the caches in the state that the others do.
      const auto problem = check_output();
      if (!problem || !check) return time;
      trial.reject(*problem);
      return std::nullopt;
    } catch (const DriverRefused& error) {
      if (!index) throw;
      trial.reject(error.what());
      _exit(0);  // releasing anything in a damaged process could crash it
    }
  }

  std::optional<std::string> check_output() {
    for (size_t i = 0; i < expected_.size(); i++)
      if (bench_.memory().overran(i))
        throw DriverRefused("writes past the end of " + subject_.stores[i].name);
    for (size_t i = 0; i < expected_.size(); i++) {
      const Store& store = subject_.stores[i];
      if (store.read_only && expected_[i].empty()) continue;
      bench_.memory().read(i, found_);
      const std::string_view expected = expected_[i].empty() ? inputs_.of(i) : expected_[i];
      if (auto problem = difference(store, expected, found_, options_.tolerance)) {
        dirty_.assign(dirty_.size(), true);
        return problem;
      }
    }
    return std::nullopt;
  }

  const Subject& subject_;
  const Inputs& inputs_;
  const std::vector<Recipe>& recipes_;
  const TrialOptions& options_;
  Bench& bench_;
  Ledger& ledger_;
  std::map<uint32_t, Built> built_;
  std::vector<std::string> expected_;  // by store; empty for one that the launch leaves as it was
  std::vector<bool> dirty_;
  std::string found_;
  double fastest_ns_ = HUGE_VAL;
};

}  // namespace

void run_contest(const Subject& subject, const Inputs& inputs, const std::vector<Recipe>& recipes,
                 const TrialOptions& options, model::Duration stop_at, Ledger& ledger) {
  const Cl cl = open_opencl();
  const Device device = enter_target(cl, subject.target(options.device));
  try {
    Bench bench(cl, device, subject, inputs);
    Contest contest(subject, inputs, recipes, options, bench, ledger);
    contest.set_standard();
    contest.screen_all(stop_at);
    contest.confirm();
    ledger.finished = true;
  } catch (const DriverRefused& error) {
    throw DriverRefused(fmt::format("cannot run `{}` as it was recorded, on {}: {}", subject.kernel,
                                    device.name, error.what()));
  }
}

}  // namespace clwhy::replay::tune
