#include "profile/profile.hpp"

#include <algorithm>
#include "experiment/engine/child.hpp"
#include "experiment/launch/awake.hpp"
#include "experiment/script/kernel_name.hpp"
#include "profile/choice.hpp"
#include "profile/judge.hpp"
#include "profile/rules/rules.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::profile {
namespace {

using namespace std::chrono_literals;

// A profile should end after this long, plus so many of the kernel's runs.
constexpr model::Duration fixed_allowance = 8500ms;
constexpr int runs_allowed = 26;

model::Duration counting_limit(const Subject& subject) {
  constexpr int slowest = 500;
  return 2min + slowest * subject.recorded_time.value_or(0s);
}

class Profiler {
 public:
  Profiler(const Subject& subject, const Request& request, const Progress& progress,
           Profile& profile)
      : subject_(subject),
        request_(request),
        target_(subject.target(request.device)),
        inputs_(subject),
        progress_([&](const std::string& step) {
          progress(fmt::format("`{}`: {}", subject.kernel, step));
        }),
        profile_(profile) {}

  void run(LocalDevice& local, model::Duration run_time) {
    const model::Properties& here = local.properties;
    profile_.device = traits_of(here, 0);
    is_here_ = !request_.device.empty() || !subject_.device ||
               profile_.device.name == text::trim(subject_.device->name);
    find_ceilings(here);
    const model::Duration began = experiment::steady_now();
    get_inputs();
    is_here_ ? time_here(here) : take_from_trace();

    progress_("counting");
    Copies copies(subject_, inputs_, target_, local);
    Counts counts = count_launch(copies, true, counting_limit(subject_));
    if (!profile_.compiler.registers && !profile_.device.is_cpu) ask_offline(copies);
    const Measures measures = measure(copies.outline(), std::move(counts));
    const RunExperiments run = [&](const std::vector<Experiment>& experiments) {
      const model::Duration time = profile_.time.value_or(0s);
      return run_experiments(copies, measures.counts.local, experiments, time,
                             began + fixed_allowance + runs_allowed * time, progress_);
    };
    judge(measures, is_here_ ? run : nullptr, run_time, profile_, request_.suppressions);
  }

 private:
  void find_ceilings(const model::Properties& here) {
    if (!is_here_) {
      ceilings_ = carried_ceilings(subject_);
      if (!ceilings_)
        profile_.notes.emplace_back(
            "The trace has no limits for its device: run `clwhy info --ceilings` once on that "
            "machine, and record again.");
      return;
    }
    try {
      const probe::DeviceIdentity identity = identity_of(here);
      ceilings_ = local_ceilings(target_, request_.remeasure, &identity, [&] {
        progress_("measuring the device's limits, which is done once");
      });
    } catch (const std::runtime_error& error) {
      profile_.notes.push_back(fmt::format("The device's limits are unknown: {}.", error.what()));
    }
    if (ceilings_ && ceilings_->disturbed())
      profile_.notes.emplace_back(
          "The device's limits were measured on a busy machine; --remeasure does it again.");
  }

  void get_inputs() {
    progress_("replaying the run up to the launch");
    const std::optional<std::string> obstacle = inputs_.replay(request_.device, profile_.notes);
    profile_.recorded_inputs = !obstacle;
    if (!obstacle) return;
    inputs_.make_up();
    profile_.notes.push_back(fmt::format(
        "The inputs are made up (floats near 1, zeros elsewhere), since {}. If the kernel's work "
        "depends on its data, these figures do not hold.",
        *obstacle));
  }

  void time_here(const model::Properties& here) {
    progress_("timing");
    const PlainRun plain = run_plain(subject_, inputs_, target_, profile_.device);
    profile_.device = traits_of(here, plain.preferred_multiple);
    profile_.time = plain.time;
    profile_.compiler = plain.compiler;
  }

  void take_from_trace() {
    const model::Model& model = subject_.model;
    const model::Shape& shape = model.shapes[model.commands[subject_.launch].shape()];
    const opencl::KernelLimits limits = model.limits(shape.function, shape.device).kernel;
    profile_.counted_on = profile_.device.name;
    profile_.device = traits_of(subject_.device->properties, limits.preferred_multiple);
    profile_.time =
        model.run_time(subject_.launch) ? model.run_time(subject_.launch) : subject_.recorded_time;
    profile_.compiler.local_bytes = limits.local_memory;
    profile_.notes.push_back(fmt::format(
        "That device is not here. The time is the recorded one, the counts come from {}, and no "
        "experiment has tested the findings or the shares.",
        profile_.counted_on));
  }

  void ask_offline(const Copies& copies) {
    auto facts =
        ask_offline_compiler(profile_.device, copies.what_if_text({kernel::WhatIf::untouched}),
                             copies.options(), subject_.kernel);
    if (!facts) return;
    facts->local_bytes = profile_.compiler.local_bytes;
    profile_.compiler = *facts;
  }

  Measures measure(const Outline& outline, Counts counts) {
    Measures measures = measures_of(subject_, outline, profile_.device, std::move(counts),
                                    profile_.compiler, ceilings_);
    profile_.groups = measures.counts.groups;
    profile_.counted_groups = measures.counts.counted_groups;
    profile_.occupancy = measures.occupancy;
    if (ceilings_ && profile_.time)
      profile_.roofline = measures.roofline =
          place(*ceilings_, Estimate{work_of(subject_, outline, measures.counts), true},
                {{is_here_ ? "as launched" : "recorded", *profile_.time}});
    if (is_here_ && measures.traits.is_cpu && !outline.has_vectors)
      measures.vector_form = vector_form_of(subject_);
    if (!outline.gaps.empty())
      profile_.notes.push_back("Not counted: " + text::join_and(outline.gaps) + ".");
    if (measures.counts.log.empty())
      profile_.notes.emplace_back(
          "No addresses could be sampled, so its access patterns and branches were not judged.");
    return measures;
  }

  const Subject& subject_;
  const Request& request_;
  const experiment::Target target_;
  Inputs inputs_;
  const Progress progress_;
  Profile& profile_;
  bool is_here_ = true;
  std::optional<probe::Ceilings> ceilings_;
};

// Those of `run` that lie in a launch's sizes are part of why its kernel is slow.
void add_findings_on_sizes(const diagnose::Diagnosis& diagnosis, Profile& profile) {
  const auto is_on_sizes = [&](const diagnose::Finding& finding) {
    return diagnose::rule_of(finding).remedy == diagnose::Remedy::change_sizes && !finding.minor &&
           std::ranges::count(finding.kernels, profile.kernel);
  };
  for (const diagnose::Suppressed& suppressed : diagnosis.suppressed)
    if (is_on_sizes(suppressed.finding)) profile.suppressed.push_back(suppressed);
  for (const diagnose::Finding& finding : diagnosis.findings) {
    if (!is_on_sizes(finding)) continue;
    // No change within the kernel can make up for so few work-items.
    const bool comes_first =
        opencl::product(profile.size.global, profile.size.dimensions) < profile.device.lanes;
    profile.findings.insert(comes_first ? profile.findings.begin() : profile.findings.end(),
                            finding);
    if (!comes_first) continue;
    profile.bound = finding.rule;
    profile.verdict = fmt::format("Bound by how few work-items it has: see finding 1. {}",
                                  profile.roofline ? profile.roofline->limits : "");
  }
}

}  // namespace

std::vector<Profile> profile_run(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                                 const Request& request, const Progress& progress) {
  const diagnose::Statistics& statistics = diagnosis.statistics;
  std::vector<std::string> names;
  for (const std::string& typed : request.kernels)
    if (const std::string name = experiment::kernel_meant(model, typed);
        !std::ranges::count(names, name))
      names.push_back(name);
  if (names.empty()) names = hot_kernels(statistics);
  model::Duration all{};
  for (const diagnose::KernelStatistics& kernel : statistics.kernels) all += kernel.estimated_total;

  std::vector<Profile> profiles;
  std::jthread keeper;
  std::map<const model::Device*, LocalDevice> local_devices;  // by the recorded one
  for (const std::string& name : names) {
    Profile& profile = profiles.emplace_back(Profile{name});
    const auto kernel =
        std::ranges::find(statistics.kernels, name, &diagnose::KernelStatistics::name);
    const model::Duration run_time =
        kernel == statistics.kernels.end() ? 0s : kernel->estimated_total;
    if (all.count())
      profile.device_share =
          static_cast<double>(run_time.count()) / static_cast<double>(all.count());
    std::optional<Subject> subject;
    try {
      subject.emplace(experiment::find_subject(
          model, name, request.launch ? request.launch : typical_launch(model, name)));
    } catch (const text::BadInput& error) {
      if (!request.kernels.empty()) throw;
      profile.obstacle = error.what();
      continue;
    }
    profile.launch = subject->launch;
    profile.number = subject->number;
    profile.launches = subject->launches;
    profile.size = subject->size;
    if (!keeper.joinable())
      keeper = experiment::keep_driver_awake(*subject, subject->target(request.device));
    const auto [here, is_new] = local_devices.try_emplace(subject->device);
    if (is_new) here->second.properties = ask_properties(subject->target(request.device));
    try {
      Profiler(*subject, request, progress, profile).run(here->second, run_time);
    } catch (const std::runtime_error& error) {
      profile.obstacle = error.what();
    }
    if (request.device.empty()) add_findings_on_sizes(diagnosis, profile);
    if (!profile.suppressed.empty())
      profile.notes.push_back(diagnose::describe_suppressed(profile.suppressed));
  }
  return profiles;
}

Glance glance_at(const Subject& subject, const Inputs& inputs, const std::string& device) {
  const experiment::Target target = subject.target(device);
  LocalDevice here{ask_properties(target)};
  Copies copies(subject, inputs, target, here);
  const Measures measures =
      measures_of(subject, copies.outline(), traits_of(here.properties, 0),
                  count_launch(copies, true, counting_limit(subject)), {}, {});
  Glance glance{work_of(subject, measures.outline, measures.counts)};
  for (const Suspicion& suspicion : suspect(measures)) glance.suspected.push_back(suspicion.rule);
  return glance;
}

}  // namespace clwhy::profile
