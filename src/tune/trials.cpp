#include "tune/trials.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "text/units.hpp"
#include "tune/search.hpp"

namespace clwhy::tune {
namespace {

model::Duration time_of(const Trial& trial) {
  return model::Duration(std::max<int64_t>(1, static_cast<int64_t>(trial.ns)));
}

std::vector<Variant> list_variants(const Subject& subject, const std::vector<Recipe>& recipes,
                                   const SearchState& state) {
  std::vector<uint32_t> order;
  for (uint32_t i = 0; i < state.count; i++)
    if (state.trials[i].state != Trial::State::untried) order.push_back(i);
  const auto place = [&](uint32_t i) {
    const bool rejected = state.trials[i].state == Trial::State::rejected;
    return std::tuple(i != 0, i != state.winner, rejected, rejected ? 0 : state.trials[i].ns, i);
  };
  std::sort(order.begin(), order.end(),
            [&](uint32_t a, uint32_t b) { return place(a) < place(b); });
  std::vector<Variant> variants;
  for (const uint32_t i : order) {
    const Trial& trial = state.trials[i];
    Variant& variant = variants.emplace_back();
    variant.description = describe_variant(subject, recipes[trial.recipe], trial.geometry);
    variant.finalist = i == 0 || i == state.winner;
    if (trial.state == Trial::State::rejected)
      variant.rejected = trial.reason.get();
    else
      variant.time = time_of(trial);
  }
  return variants;
}

std::vector<std::string> notes_on(const Subject& subject, const std::vector<Recipe>& recipes,
                                  const SearchState& state, size_t tried) {
  std::vector<std::string> notes;
  if (!state.unsteady.get().empty())
    return {fmt::format("No variant was tried, since two runs of the recorded launch disagree: {}.",
                        state.unsteady.get())};
  if (const size_t untried = state.count - tried + recipes.size() - state.planned_recipes)
    notes.push_back(fmt::format("Time ran out with at least {} untried; --time allows more.",
                                text::count(untried, "variant")));
  if (state.changes_nothing)
    notes.emplace_back(
        "This launch changes no memory, so outputs say nothing about a variant. "
        "--launch picks another.");
  const kernel::Kernel& facts = recipes[0].facts;
  if (!facts.splittable() && opencl::awkward_size(subject.size, {}))
    notes.push_back(fmt::format(
        "The global size has no usable divisor, but a main launch plus tails was not tried: {}. "
        "Pad the global size, and check bounds in the kernel.",
        !subject.has_source()  ? "the kernel's source is unknown"
        : !facts.doubt.empty() ? "what the kernel does is not fully known, since " + facts.doubt
        : facts.may_use(kernel::Kernel::global_size)
            ? "the kernel may read its global size or offset"
            : "the kernel depends on its work-group"));
  return notes;
}

}  // namespace

Trials run_trials(const Subject& subject, const Inputs& inputs, const std::vector<Recipe>& recipes,
                  const TrialOptions& options, const Progress& progress) {
  const os::SharedMemory shared(sizeof(SearchState));
  SearchState& state = *shared.as<SearchState>();
  const model::Duration stop_at = experiment::steady_now() + options.budget;
  while (!state.finished) {
    state.active = 0;
    state.allow(std::chrono::minutes(3));
    const os::ChildResult end = experiment::run_quietly(
        [&] { run_search(subject, inputs, recipes, options, stop_at, state); },
        {.keep_waiting = [&] {
          progress(state.confirming ? "confirming the fastest variants"
                                    : fmt::format("trying variant {}", state.tried + 1));
          return experiment::steady_now().count() < state.deadline_ns;
        }});
    if (state.finished) break;
    if (!state.active)
      throw std::runtime_error(fmt::format(
          "`{}`, launched as it was recorded, {}; `clwhy replay --emulate` may show why",
          subject.kernel, end.describe()));
    Trial& culprit = state.trials[state.active];
    if (culprit.state != Trial::State::rejected) culprit.reject(end.describe());
  }

  const Trial& winner = state.trials[state.winner];
  Trials trials{list_variants(subject, recipes, state), time_of(state.trials[0]), time_of(winner),
                state.speedup};
  trials.change = describe_change(subject, recipes[winner.recipe], winner.geometry);
  trials.notes = notes_on(subject, recipes, state, trials.variants.size());
  return trials;
}

}  // namespace clwhy::tune
