#include "repro/goal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "experiment/script/from_model.hpp"
#include "experiment/script/kernel_name.hpp"
#include "text/units.hpp"

namespace clwhy::repro {
namespace {

using Measure = Watch::Measure;
using diagnose::Finding;

diagnose::Occurrence worst_occurrence(const Finding& finding) {
  for (const diagnose::Occurrence& occurrence : finding.occurrences)
    if (occurrence.call == finding.call) return occurrence;
  return {.call = finding.call, .cost = finding.cost / std::max<int64_t>(finding.count, 1)};
}

Watch watch_of(const model::Model& model, model::CallId call, Measure measure) {
  return {call, measure, measured(model, call, measure)};
}

std::optional<Watch> watch_of(const model::Model& model, const Finding& finding) {
  const auto measure = rule_of(finding).measure;
  if (!measure || !finding.call) return std::nullopt;
  if (measure == Measure::call) return watch_of(model, finding.call, *measure);
  const diagnose::Occurrence worst = worst_occurrence(finding);
  const model::CommandId command =
      worst.command ? worst.command : model.calls[finding.call].command();
  if (!command) return std::nullopt;
  return watch_of(model, model.commands[command].call, *measure);
}

model::ProcessId process_of_call(const model::Model& model, model::CallId call) {
  return model.threads[model.calls[call].thread].process;
}

}  // namespace

model::Duration measured(const model::Model& model, model::CallId call, Measure measure) {
  if (measure == Measure::call) return model.calls[call].duration();
  const model::CommandId command = model.calls[call].command();
  const auto times = command ? model.times(command) : std::nullopt;
  if (!times) return {};
  if (measure == Measure::start_to_end) return times->run();
  return times->start - (measure == Measure::queued_to_start ? times->queued : times->submit);
}

bool Goal::pins(const Step& step) const {
  return step.op == Step::Op::call && std::count(pinned.begin(), pinned.end(), step.origin);
}

Goal goal_of_run(const model::Model& model, const std::vector<Finding>& findings) {
  const std::vector<model::ProcessId> processes = experiment::replayable_processes(model);
  if (processes.empty()) throw text::BadInput(experiment::nothing_to_replay(model));
  Goal goal{.process = processes[0]};
  for (const Finding& finding : findings) {
    if (finding.minor || (finding.call && process_of_call(model, finding.call) != goal.process))
      continue;
    if (finding.severity != diagnose::Severity::note) goal.rules.insert(finding.rule);
    const auto watch = watch_of(model, finding);
    if (watch && goal.watches.size() < 3) goal.watches.push_back(*watch);
  }
  return goal;
}

Goal goal_of_finding(const model::Model& model, const Finding& finding) {
  Goal goal = goal_of_run(model, {});
  goal.finding = &finding;
  goal.focus = finding.call;
  goal.scope =
      goal.traits().pattern || !finding.call ? Goal::Scope::pattern : Goal::Scope::incident;
  if (finding.call) goal.process = process_of_call(model, finding.call);
  if (goal.scope == Goal::Scope::pattern) {
    if (finding.call) goal.repeated_call = Api{model.calls[finding.call].api};
    return goal;
  }

  if (goal.traits().remedy == diagnose::Remedy::edit_kernel &&
      std::ranges::count(model.checks.faults, model.calls[finding.call].command(),
                         &model::KernelFault::command))
    goal.checks = model.checks.asked & ~trace::checks::host;
  const diagnose::Occurrence worst = worst_occurrence(finding);
  goal.pinned = {finding.call};
  for (const model::CommandId command : {worst.command, worst.other}) {
    if (!command) continue;
    const model::CallId call = model.commands[command].call;
    if (call != finding.call) goal.pinned.push_back(call);
    if (goal.is_race()) goal.watches.push_back(watch_of(model, call, Measure::start_to_end));
  }
  for (const model::Misuse& misuse : model.misuses)
    if (misuse.call == finding.call && misuse.object &&
        model.objects[misuse.object].released < misuse.call)
      goal.pinned.push_back(model.objects[misuse.object].released);
  if (auto watch = watch_of(model, finding)) {
    const bool priced = worst.cost > model::Duration::zero();
    watch->at_least =
        (priced ? std::min(watch->recorded, worst.cost) : watch->recorded) / tolerated_speedup;
    goal.watches.push_back(*watch);
  }
  return goal;
}

Goal goal_of_kernel(const model::Model& model, std::string_view typed) {
  const std::string name = experiment::kernel_meant(model, typed);
  std::vector<model::CommandId> launches;
  std::vector<model::Duration> times;
  for (const model::CommandId id : model.commands.ids()) {
    const model::Function* function = model.function_of(id);
    if (!function || function->name != name) continue;
    launches.push_back(id);
    if (const auto time = model.run_time(id)) times.push_back(*time);
  }
  if (launches.empty()) throw text::BadInput(fmt::format("`{}` was never launched", name));
  // The first that is no quick warm-up: it has the least history to bring along.
  model::CommandId chosen = launches[0];
  std::sort(times.begin(), times.end());
  if (!times.empty())
    chosen = *std::find_if(launches.begin(), launches.end(), [&](model::CommandId id) {
      return model.run_time(id) >= times[times.size() / 2] / 2;
    });
  const model::CallId call = model.commands[chosen].call;
  Goal goal{Goal::Scope::launch, nullptr, process_of_call(model, call), call, {call}};
  if (!model.calls[call].status) goal.watches = {watch_of(model, call, Measure::start_to_end)};
  return goal;
}

}  // namespace clwhy::repro
