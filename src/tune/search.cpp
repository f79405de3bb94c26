#include "tune/search.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <cstdlib>
#include "experiment/launch/bench.hpp"
#include "opencl/search.hpp"
#include "tune/difference.hpp"

namespace clwhy::tune {
namespace {

using State = Trial::State;

constexpr auto compile_allowance = std::chrono::minutes(3);
constexpr auto launch_allowance = std::chrono::seconds(20);  // a launch may compile too
constexpr size_t most_finalists = 7;
constexpr double least_gain = 1.1, least_gain_ns = 1000, first_run_doubt_ns = 20e6;

class Search {
 public:
  Search(const Subject& subject, const Inputs& inputs, const std::vector<Recipe>& recipes,
         const TrialOptions& options, experiment::Bench& bench, SearchState& state)
      : subject_(subject),
        inputs_(inputs),
        recipes_(recipes),
        options_(options),
        bench_(bench),
        state_(state) {}

  // Runs the recorded launch, whose output every variant must match.
  void set_standard() {
    if (!state_.planned_recipes) plan_next_recipe();
    Trial& recorded = state_.trials[0];
    if (recorded.state == State::rejected) throw experiment::DriverRefused(recorded.reason.get());
    const experiment::Built& built = built_for(0);
    state_.allow(compile_allowance + options_.budget +
                 50 * subject_.recorded_time.value_or(model::Duration()));
    recorded.ns = bench_.run(built, recorded.geometry.launches()).running_ns;
    expected_.resize(subject_.stores.size());
    for (size_t i = 0; i < expected_.size(); i++) {
      if (bench_.memory().overran(i))
        throw experiment::DriverRefused(
            fmt::format("writes past the end of {}; `clwhy replay --emulate` shows where",
                        subject_.stores[i].name));
      bench_.memory().read(i, expected_[i]);
      if (expected_[i] == inputs_.of(i)) std::string().swap(expected_[i]);
      dirty_.push_back(!expected_[i].empty());
    }
    state_.changes_nothing = std::count(dirty_.begin(), dirty_.end(), true) == 0;
    screen(0);
    if (recorded.state != State::rejected) return;
    state_.unsteady = recorded.reason;
    recorded.state = State::passed;
  }

  void screen_all(model::Duration stop_at) {
    while (!state_.unsteady.bytes[0] && experiment::steady_now() < stop_at) {
      // Each build gets one trial before any gets a second.
      const uint32_t next =
          state_.planned_recipes < recipes_.size() && state_.count < SearchState::capacity
              ? plan_next_recipe()
              : most_promising();
      if (!next) return;
      if (state_.trials[next].state == State::untried) screen(next);
    }
  }

  void confirm() {
    state_.confirming = true;
    const std::vector<uint32_t> field = finalists();
    opencl::SearchOptions plan{
        .screening_rounds = 2, .finalists = 3, .final_rounds = 5, .least_gain = least_gain};
    if (20 * state_.trials[0].ns > static_cast<double>(options_.budget.count()))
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
      if (const auto time = result.times[i]) state_.trials[field[i]].ns = *time;
    const bool gains =
        state_.trials[0].ns - state_.trials[field[result.winner]].ns >= least_gain_ns;
    state_.winner = gains ? field[result.winner] : 0;
    state_.speedup = gains ? result.speedup : 1;
  }

 private:
  const experiment::Built& built_for(uint32_t recipe) {
    if (const auto known = built_.find(recipe); known != built_.end()) return known->second;
    state_.allow(compile_allowance);
    return built_.emplace(recipe, bench_.build(units_for(subject_, recipes_[recipe])))
        .first->second;
  }

  // Returns the recipe's first trial.
  uint32_t plan_next_recipe() {
    const uint32_t recipe = state_.planned_recipes++, first = state_.active = state_.count++;
    state_.trials[first] = {recipe, {subject_.size}};
    try {
      const auto geometries = plan_geometries(subject_, recipes_[recipe], built_for(recipe).limits);
      if (geometries.empty())
        throw experiment::DriverRefused("allows no local size that fits the launch");
      state_.count--;
      for (const Geometry& geometry : geometries)
        if (state_.count < SearchState::capacity)
          state_.trials[state_.count++] = {recipe, geometry};
    } catch (const experiment::DriverRefused& error) {
      state_.trials[first].reject(error.what());
    }
    return first;
  }

  // An untried variant of the build that has done best; 0 if there is none.
  uint32_t most_promising() const {
    std::vector<double> best(recipes_.size(), HUGE_VAL);
    for (const Trial& trial : std::span(state_.trials, state_.count))
      if (trial.state == State::passed) best[trial.recipe] = std::min(best[trial.recipe], trial.ns);
    uint32_t found = 0;
    for (uint32_t i = 1; i < state_.count; i++)
      if (state_.trials[i].state == State::untried &&
          (!found || best[state_.trials[i].recipe] < best[state_.trials[found].recipe]))
        found = i;
    return found;
  }

  void screen(uint32_t index) {
    Trial& trial = state_.trials[index];
    const Recipe& recipe = recipes_[trial.recipe];
    state_.tried++;
    if (index && state_.changes_nothing && (trial.recipe || recipe.facts.sees_groups()))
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
    for (uint32_t i = 1; i < state_.count; i++)
      if (state_.trials[i].state == State::passed &&
          state_.trials[i].ns < 1.2 * state_.trials[0].ns)
        field.push_back(i);
    std::sort(field.begin(), field.end(),
              [&](uint32_t a, uint32_t b) { return state_.trials[a].ns < state_.trials[b].ns; });
    field.resize(std::min(field.size(), most_finalists));
    field.insert(field.begin(), 0);
    return field;
  }

  // One run from the recorded inputs. Empty if that rejected the variant.
  std::optional<experiment::LaunchTime> attempt(uint32_t index, bool check) {
    Trial& trial = state_.trials[state_.active = index];
    try {
      const experiment::Built& built = built_for(trial.recipe);
      state_.allow(compile_allowance);
      for (size_t i = 0; i < dirty_.size(); i++) {
        if (dirty_[i]) bench_.memory().restore(i);
        dirty_[i] = !expected_[i].empty();
      }
      state_.allow(launch_allowance +
                   model::Duration(static_cast<int64_t>(50 * state_.trials[0].ns)));
      const experiment::LaunchTime time =
          bench_.run(built, trial.geometry.launches(), trial.geometry.local_scale);
      state_.allow(compile_allowance);
      // Also for the baseline, so that it meets the caches in the state that the others do.
      const auto problem = check_output();
      if (!problem || !check) return time;
      trial.reject(*problem);
      return std::nullopt;
    } catch (const experiment::DriverRefused& error) {
      if (!index) throw;
      trial.reject(error.what());
      std::_Exit(0);  // releasing anything in a damaged process could crash it
    }
  }

  std::optional<std::string> check_output() {
    for (size_t i = 0; i < expected_.size(); i++)
      if (bench_.memory().overran(i))
        throw experiment::DriverRefused("writes past the end of " + subject_.stores[i].name);
    for (size_t i = 0; i < expected_.size(); i++) {
      const experiment::Store& store = subject_.stores[i];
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
  experiment::Bench& bench_;
  SearchState& state_;
  std::map<uint32_t, experiment::Built> built_;
  std::vector<std::string> expected_;  // by store; empty for one that the launch leaves as it was
  std::vector<bool> dirty_;
  std::string found_;
  double fastest_ns_ = HUGE_VAL;
};

}  // namespace

void run_search(const Subject& subject, const Inputs& inputs, const std::vector<Recipe>& recipes,
                const TrialOptions& options, model::Duration stop_at, SearchState& state) {
  const experiment::Cl cl = experiment::open_opencl();
  const experiment::Device device = experiment::choose_device(cl, subject.target(options.device));
  try {
    experiment::Bench bench(cl, device, subject, inputs);
    Search search(subject, inputs, recipes, options, bench, state);
    search.set_standard();
    search.screen_all(stop_at);
    search.confirm();
    state.finished = true;
  } catch (const experiment::DriverRefused& error) {
    throw experiment::DriverRefused(fmt::format("cannot run `{}` as it was recorded, on {}: {}",
                                                subject.kernel, device.name, error.what()));
  }
}

}  // namespace clwhy::tune
