#include "tune/trials.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "text/units.hpp"
#include "tune/contest.hpp"

namespace clwhy::replay::tune {
namespace {

model::Duration time_of(const Trial& trial) {
  return model::Duration(std::max<int64_t>(1, static_cast<int64_t>(trial.ns)));
}

std::vector<Variant> list_variants(const Subject& subject, const std::vector<Recipe>& recipes,
                                   const Ledger& ledger) {
  std::vector<uint32_t> order;
  for (uint32_t i = 0; i < ledger.count; i++)
    if (ledger.trials[i].state != Trial::State::untried) order.push_back(i);
  const auto place = [&](uint32_t i) {
    const bool rejected = ledger.trials[i].state == Trial::State::rejected;
    return std::tuple(i != 0, i != ledger.winner, rejected, rejected ? 0 : ledger.trials[i].ns, i);
  };
  std::sort(order.begin(), order.end(),
            [&](uint32_t a, uint32_t b) { return place(a) < place(b); });
  std::vector<Variant> variants;
  for (const uint32_t i : order) {
    const Trial& trial = ledger.trials[i];
    Variant& variant = variants.emplace_back();
    variant.description = describe_variant(subject, recipes[trial.recipe], trial.geometry);
    variant.finalist = i == 0 || i == ledger.winner;
    if (trial.state == Trial::State::rejected)
      variant.rejected = trial.reason.get();
    else
      variant.time = time_of(trial);
  }
  return variants;
}

std::vector<std::string> notes_on(const Subject& subject, const std::vector<Recipe>& recipes,
                                  const Ledger& ledger, size_t tried) {
  std::vector<std::string> notes;
  if (!ledger.unsteady.get().empty())
    return {fmt::format("No variant was tried, since two runs of the recorded launch disagree: {}.",
                        ledger.unsteady.get())};
  if (const size_t untried = ledger.count - tried + recipes.size() - ledger.planned_recipes)
    notes.push_back(fmt::format("Time ran out with at least {} untried; --time allows more.",
                                text::count(untried, "variant")));
  if (ledger.changes_nothing)
    notes.emplace_back(
        "This launch changes no memory, so outputs say nothing about a variant. "
        "--launch picks another.");
  const opencl::KernelTraits& traits = recipes[0].traits;
  if (!traits.splittable() && opencl::awkward_size(subject.size, {}))
    notes.push_back(fmt::format(
        "The global size has no usable divisor, but a main launch plus tails was not tried: {}. "
        "Pad the global size, and check bounds in the kernel.",
        !subject.has_source()     ? "the kernel's source is unknown"
        : traits.uses_global_size ? "the kernel may read its global size or offset"
                                  : "the kernel depends on its work-group"));
  return notes;
}

}  // namespace

Trials run_trials(const Subject& subject, const Inputs& inputs, const std::vector<Recipe>& recipes,
                  const TrialOptions& options, const Progress& progress) {
  const SharedMemory shared(sizeof(Ledger));
  Ledger& ledger = *shared.as<Ledger>();
  const model::Duration stop_at = steady_now() + options.budget;
  while (!ledger.finished) {
    ledger.active = 0;
    ledger.allow(std::chrono::minutes(3));
    const ChildEnd end = run_quietly(
        [&] { run_contest(subject, inputs, recipes, options, stop_at, ledger); },
        [&] {
          progress(ledger.confirming ? "confirming the fastest variants"
                                     : fmt::format("trying variant {}", ledger.tried + 1));
          return steady_now().count() < ledger.deadline_ns;
        });
    if (ledger.finished) break;
    if (!ledger.active)
      throw text::BadInput(fmt::format(
          "`{}`, launched as it was recorded, {}; `clwhy replay --emulate` may show why",
          subject.kernel, failure_of(end)));
    Trial& culprit = ledger.trials[ledger.active];
    if (culprit.state != Trial::State::rejected) culprit.reject(failure_of(end));
  }

  const Trial& winner = ledger.trials[ledger.winner];
  Trials trials{list_variants(subject, recipes, ledger), time_of(ledger.trials[0]), time_of(winner),
                ledger.speedup};
  trials.change = describe_change(subject, recipes[winner.recipe], winner.geometry);
  trials.notes = notes_on(subject, recipes, ledger, trials.variants.size());
  return trials;
}

}  // namespace clwhy::replay::tune
