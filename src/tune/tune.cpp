#include "tune/tune.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/deadline.hpp"
#include "profile/profile.hpp"
#include "profile/rules/rules.hpp"
#include "text/units.hpp"

namespace clwhy::tune {
namespace {

using profile::carried_ceilings;
using profile::Estimate;

constexpr double parsing_share = 0.5, replay_share = 0.6, roofline_share = 0.25;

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

// The rewrites that answer what the profile suspects, in its order.
std::vector<std::string> rewrites_for(const std::vector<const diagnose::Rule*>& suspected) {
  const std::map<const diagnose::Rule*, std::string> answers{
      {&profile::strided_access, "swap"},
      {&profile::not_vectorized, "vectorize"},
      {&profile::atomic_contention, "atomics"},
      {&profile::bank_conflict, "pad"},
      {&profile::accidental_double, "single-precision"}};
  std::vector<std::string> names;
  for (const diagnose::Rule* rule : suspected)
    if (const auto found = answers.find(rule); found != answers.end())
      names.push_back(found->second);
  return names;
}

std::optional<Estimate> estimate_work(const Subject& subject, const Inputs& inputs,
                                      const Request& request, std::vector<std::string>& hints,
                                      std::vector<std::string>& notes) {
  Estimate estimate{.given = request.flops || request.bytes};
  try {
    if (!request.flops || !request.bytes) {
      const profile::Glance glance = profile::glance_at(subject, inputs, request.trials.device);
      hints = rewrites_for(glance.suspected);
      estimate.work = glance.work;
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

std::optional<probe::Ceilings> ceilings_here(const Subject& subject, const Request& request,
                                             std::vector<std::string>& notes) {
  try {
    auto ceilings =
        profile::local_ceilings(subject.target(request.trials.device), request.remeasure);
    if (ceilings && ceilings->disturbed())
      notes.emplace_back(
          "The ceilings were measured on a busy machine; --remeasure does it again.");
    return ceilings;
  } catch (const std::runtime_error& error) {
    notes.push_back(os::Deadline::has_passed()
                        ? "There was no time to measure the device's ceilings; `clwhy info "
                          "--ceilings` does that once."
                        : fmt::format("The device's ceilings are unknown: {}.", error.what()));
    return std::nullopt;
  }
}

// For work that may take this share of the time that is left.
os::Deadline share_of_time(const Request& request, double share) {
  const model::Duration now = experiment::steady_now();
  return os::Deadline(
      now + std::chrono::duration_cast<model::Duration>(share * (request.trials.give_up_at - now)));
}

// Returns why they are made up, if they are.
std::optional<std::string> get_inputs(const Subject& subject, const Request& request,
                                      Inputs& inputs, std::vector<std::string>& notes) {
  const os::Deadline deadline = share_of_time(request, replay_share);
  std::optional<std::string> no_inputs = inputs.replay(request.trials.device, notes);
  for (const BuildInput& unit : subject.units)
    for (const std::string& caveat : unit.caveats)
      if (!std::ranges::count(notes, experiment::not_replayed(caveat)))
        notes.push_back(experiment::not_replayed(caveat));
  if (!no_inputs) return no_inputs;
  inputs.make_up();
  notes.push_back(fmt::format(
      "The inputs are made up (floats near 1, zeros elsewhere), since {}. If the kernel's work "
      "depends on its data, these results may not hold.",
      *no_inputs));
  return no_inputs;
}

[[noreturn]] void fail_to_run(std::string message, const Subject& subject,
                              const std::optional<std::string>& no_inputs) {
  if (no_inputs) message += fmt::format(" (its inputs were made up, since {})", *no_inputs);
  for (const BuildInput& unit : subject.units)
    if (!unit.caveats.empty())
      throw std::runtime_error(message + ". " + experiment::not_replayed(unit.caveats[0]));
  throw std::runtime_error(message);
}

}  // namespace

Tuning tune(const Subject& subject, const Request& request, const Progress& progress) {
  const std::vector<Recipe> recipes = [&] {
    const os::Deadline deadline = share_of_time(request, parsing_share);
    return plan_recipes(subject, request.choices);
  }();
  const experiment::Target target = subject.target(request.trials.device);
  Tuning tuning{target.recorded_device};
  std::optional<probe::Ceilings> recorded_ceilings = carried_ceilings(subject), ceilings;
  if (request.recorded_only) {
    if (!subject.recorded_time)
      throw text::BadInput(
          fmt::format("no such launch of `{}` was timed: record with `clwhy run --timing=all`",
                      subject.kernel));
    progress("finding the device's ceilings");
    recorded_ceilings = ceilings_of_recorded_device(subject, request);
  }
  const Device device = request.recorded_only ? Device{tuning.device} : find_device(target);
  tuning.device = device.name;

  progress("replaying the run up to the launch");
  Inputs inputs(subject);
  const std::optional<std::string> no_inputs = get_inputs(subject, request, inputs, tuning.notes);
  tuning.recorded_inputs = !no_inputs;
  std::optional<Estimate> estimate;
  std::vector<std::string> roofline_notes;
  TrialOptions options = request.trials;
  if (request.roofline) {
    const os::Deadline deadline = share_of_time(request, roofline_share);
    progress("measuring the device's ceilings");
    if (!request.recorded_only) ceilings = ceilings_here(subject, request, roofline_notes);
    progress("counting operations and bytes");
    if (!os::Deadline::has_passed())
      estimate = estimate_work(subject, inputs, request, options.hints, roofline_notes);
  }

  if (!request.recorded_only) {
    try {
      tuning.trials = run_trials(subject, inputs, recipes, device, options, progress);
    } catch (const std::runtime_error& error) {
      fail_to_run(error.what(), subject, no_inputs);
    }
    if (tuning.trials)
      std::ranges::copy(tuning.trials->notes, std::back_inserter(tuning.notes));
    else
      tuning.notes.emplace_back(
          "Time ran out before the recorded launch had run once; --time allows more.");
  }
  std::ranges::move(roofline_notes, std::back_inserter(tuning.notes));
  if (tuning.trials && ceilings) {
    std::vector<profile::Point> points{{"as launched", tuning.trials->baseline}};
    if (tuning.trials->winner) points.push_back({"tuned", tuning.trials->best});
    tuning.roofline = place(*ceilings, estimate, std::move(points));
  }
  if (request.roofline && recorded_ceilings && subject.recorded_time &&
      !(tuning.roofline && tuning.roofline->ceilings.device.matches(recorded_ceilings->device)))
    tuning.recorded_roofline =
        place(*recorded_ceilings, estimate, {{"recorded", *subject.recorded_time}});
  return tuning;
}

}  // namespace clwhy::tune
