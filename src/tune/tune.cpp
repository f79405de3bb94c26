#include "tune/tune.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "profile/profile.hpp"
#include "text/units.hpp"

namespace clwhy::tune {
namespace {

using profile::carried_ceilings;
using profile::Estimate;

probe::Ceilings ceilings_of_recorded_device(const Subject& subject, const Request& request) {
  const probe::DeviceIdentity identity = profile::recorded_identity(subject);
  auto ceilings = carried_ceilings(subject);
  if (!ceilings) ceilings = probe::find_ceilings(probe::cached_lines(), identity);
  try {
    if (!ceilings || request.remeasure)
      if (auto measured = profile::local_ceilings(subject.target(request.trials.device),
                                                  request.remeasure, &identity))
        ceilings = measured;
  } catch (const std::runtime_error&) {  // a machine that only reads traces may have no device
  }
  if (ceilings) return *ceilings;
  throw text::BadInput(fmt::format(
      "the trace has no ceilings for {}: run `clwhy info --ceilings` once on that machine, and "
      "record again",
      identity.name));
}

std::optional<Estimate> estimate_work(const Subject& subject, const Inputs& inputs,
                                      const Request& request, std::vector<std::string>& notes) {
  Estimate estimate{.given = request.flops || request.bytes};
  try {
    if (!request.flops || !request.bytes) {
      estimate.work = profile::glance_at(subject, inputs, request.trials.device).work;
      estimate.counted = true;
    }
  } catch (const std::runtime_error& error) {
    notes.push_back(fmt::format("{} were not counted: {}.",
                                request.flops   ? "Bytes"
                                : request.bytes ? "Operations"
                                                : "Operations and bytes",
                                error.what()));
    if (!estimate.given) return std::nullopt;
  }
  profile::Work& work = estimate.work;
  const auto total = [&](const Amount& amount) {
    return amount.value *
           (amount.per_item ? opencl::product(subject.size.global, subject.size.dimensions) : 1);
  };
  if (request.flops)
    work = {.flops = total(*request.flops),
            .bytes = work.bytes,
            .footprint_bytes = work.footprint_bytes};
  if (request.bytes) work.bytes = work.footprint_bytes = total(*request.bytes);
  return estimate;
}

void place_trials(Tuning& tuning, const Trials& trials, const Subject& subject,
                  const Request& request, const std::optional<Estimate>& estimate) {
  std::vector<profile::Point> points{{"as launched", trials.baseline}};
  if (trials.speedup > 1) points.push_back({"tuned", trials.best});
  try {
    if (const auto ceilings =
            profile::local_ceilings(subject.target(request.trials.device), request.remeasure))
      tuning.roofline = place(*ceilings, estimate, std::move(points));
  } catch (const std::runtime_error& error) {
    tuning.notes.push_back(fmt::format("The device's ceilings are unknown: {}.", error.what()));
  }
  if (tuning.roofline && tuning.roofline->ceilings.disturbed())
    tuning.notes.emplace_back(
        "The ceilings were measured on a busy machine; --remeasure does it again.");
}

}  // namespace

Tuning tune(const Subject& subject, const Request& request, const Progress& progress) {
  const std::vector<Recipe> recipes = plan_recipes(subject, request.choices);
  const experiment::Target target = subject.target(request.trials.device);
  Tuning tuning{target.recorded_device};
  std::optional<probe::Ceilings> recorded_ceilings = carried_ceilings(subject);
  if (request.recorded_only) {
    if (!subject.recorded_time)
      throw text::BadInput(
          fmt::format("no such launch of `{}` was timed: record with `clwhy run --timing=all`",
                      subject.kernel));
    progress("finding the device's ceilings");
    recorded_ceilings = ceilings_of_recorded_device(subject, request);
  } else {
    tuning.device = experiment::name_of_device(target);
  }

  progress("replaying the run up to the launch");
  Inputs inputs(subject);
  const std::optional<std::string> no_inputs = inputs.replay(request.trials.device, tuning.notes);
  for (const BuildInput& unit : subject.units)
    for (const std::string& caveat : unit.caveats)
      if (!std::ranges::count(tuning.notes, experiment::not_replayed(caveat)))
        tuning.notes.push_back(experiment::not_replayed(caveat));
  tuning.recorded_inputs = !no_inputs;
  if (no_inputs) {
    inputs.make_up();
    tuning.notes.push_back(fmt::format(
        "The inputs are made up (floats near 1, zeros elsewhere), since {}. If the kernel's work "
        "depends on its data, these results may not hold.",
        *no_inputs));
  }
  if (!request.recorded_only) {
    try {
      tuning.trials = run_trials(subject, inputs, recipes, request.trials, progress);
    } catch (const std::runtime_error& error) {
      std::string message = error.what();
      if (no_inputs) message += fmt::format(" (its inputs were made up, since {})", *no_inputs);
      for (const BuildInput& unit : subject.units)
        if (!unit.caveats.empty())
          throw std::runtime_error(message + ". " + experiment::not_replayed(unit.caveats[0]));
      throw std::runtime_error(message);
    }
    tuning.notes.insert(tuning.notes.end(), tuning.trials->notes.begin(),
                        tuning.trials->notes.end());
  }

  if (!request.roofline) return tuning;
  progress("counting operations and bytes");
  const auto estimate = estimate_work(subject, inputs, request, tuning.notes);
  progress("measuring the device's ceilings");
  if (tuning.trials) place_trials(tuning, *tuning.trials, subject, request, estimate);
  if (recorded_ceilings && subject.recorded_time &&
      !(tuning.roofline && tuning.roofline->ceilings.device.matches(recorded_ceilings->device)))
    tuning.recorded_roofline =
        place(*recorded_ceilings, estimate, {{"recorded", *subject.recorded_time}});
  return tuning;
}

}  // namespace clwhy::tune
