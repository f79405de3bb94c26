// Starts from the smallest slice that shows the finding, then takes away steps, data and scalars
// for as long as it still shows. What is replayed is always what would be shipped, stand-ins and
// all.
#include "repro/reduce.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "diagnose/diagnosis.hpp"
#include "experiment/check/checked_replay.hpp"
#include "experiment/engine/unwritten.hpp"
#include "experiment/script/from_model.hpp"
#include "experiment/script/headers.hpp"
#include "opencl/names.hpp"
#include "repro/scrub.hpp"
#include "repro/select.hpp"
#include "repro/stand_ins.hpp"
#include "text/units.hpp"

namespace clwhy::repro {
namespace {

using model::Duration;
using Check = Reduction::Check;
using namespace std::chrono_literals;

struct Draft {
  Script script;
  ScalarSlots scalars;  // that --no-data lets through
};

// Other data, or a missing upload, may give the same rule at the same launch for another cause.
bool has_same_fault(const model::Model& model, const Goal& goal, const model::Model& recording,
                    model::CallId call) {
  for (const model::KernelFault& fault : model.checks.faults)
    if (model.commands[fault.command].call == goal.focus)
      for (const model::KernelFault& again : recording.checks.faults)
        if (recording.commands[again.command].call == call &&
            experiment::is_same_fault(fault, again))
          return true;
  return false;
}

// What the goal's finding costs in a replay; empty if it is not there.
std::optional<Duration> cost_of_finding(const model::Model& model, const Goal& goal,
                                        const Script& script, const experiment::Trial& trial) {
  const model::Model& recording = trial.recording;
  const auto focus = script.step_of(goal.focus);
  const bool anywhere = goal.scope == Goal::Scope::pattern || !focus ||
                        script.steps[*focus].does(trace::Action::query) ||
                        goal.traits().repro.any_call;
  const model::CallId call = anywhere ? model::CallId() : replayed_calls(script, trial)[*focus];
  if (goal.checks && !has_same_fault(model, goal, recording, call)) return std::nullopt;
  std::optional<Duration> cost;
  for (const diagnose::Finding& finding : diagnose::diagnose(recording).findings) {
    if (finding.rule != goal.rule()) continue;
    if (goal.checks && finding.severity < goal.finding->severity) continue;
    if (anywhere || finding.call == call) cost = std::max(cost, std::optional(finding.cost));
    for (const diagnose::Occurrence& occurrence : finding.occurrences)
      if (occurrence.call == call) cost = std::max(cost, std::optional(occurrence.cost));
  }
  return cost;
}

Duration replayed_time(const Watch& watch, const Script& script, const experiment::Trial& trial) {
  const auto step = script.step_of(watch.call);
  if (!step) return {};
  if (watch.measure == Watch::Measure::call) return trial.outcome.results[*step].time;
  const model::CallId call = replayed_calls(script, trial)[*step];
  return call ? measured(trial.recording, call, watch.measure) : Duration();
}

// It goes into the README, so it names nothing of the program's.
std::string first_difference(const Script& script, const experiment::Outcome& outcome) {
  if (!outcome.differences.empty()) {
    const Step& step = script.steps[outcome.differences[0]];
    const experiment::Outcome::Result& result = outcome.results[outcome.differences[0]];
    if (step.op == Step::Op::check) return "a read gave other data";
    if (!result.made) return fmt::format("{} could not be called", name_of(step.api));
    return fmt::format("{} returned {}", name_of(step.api), opencl::error_name(result.status));
  }
  if (outcome.ending == script.ending) return "the kernel ran far shorter than it did on its data";
  if (outcome.ending == Script::Ending::normal) return "every call returned";
  return outcome.ending == Script::Ending::hang ? "a call hung" : "the process crashed";
}

class Reducer {
 public:
  Reducer(const model::Model& model, Goal& goal, const ReduceOptions& options, Script whole)
      : model_(model),
        goal_(goal),
        options_(options),
        whole_(std::move(whole)),
        selections_(candidate_selections(model, whole_, goal)),
        stand_ins_(model, goal, whole_.device),
        settings_(experiment::settings_for(model, whole_, options.device)) {
    settings_.hang_limit = 1200ms;
  }

  Reduction run() {
    Draft draft = first_draft(0);
    if (options_.check && find_device()) {
      result_.check = Check::failed;
      if (find_start()) {
        // Without what made its inputs, a launch has faults that the program does not.
        const bool shrinks = goal_.finding && !goal_.checks;
        if (shrinks && !goal_.needs_all_earlier_work()) drop_steps();
        if (shrinks) drop_contents();
        drop_scalars();
        confirm();
        draft = history_.back();
      }
    }
    result_.script = shipped(draft);
    return std::move(result_);
  }

 private:
  Draft first_draft(size_t selection) const {
    return {goal_.scope == Goal::Scope::run ? whole_
                                            : sliced(whole_, selections_[selection], goal_)};
  }

  Script shipped(const Draft& draft) {
    result_.has_stand_ins = options_.no_source || lacks_code(draft.script);
    Script script = result_.has_stand_ins ? stand_ins_.apply(draft.script)
                                          : experiment::with_recorded_headers(model_, draft.script);
    std::erase_if(script.steps, [&](const Step& step) {
      return step.op == Step::Op::check && unwritten_.contains(step.origin);
    });
    if (options_.no_data)
      script = with_zeros(model_, without_contents(std::move(script)), draft.scalars);
    return completed(std::move(script), goal_);
  }

  bool find_device() {
    try {
      result_.detail = experiment::name_of_device(settings_.target);
      if (!options_.device.empty() || result_.detail == settings_.target.recorded_device)
        return true;
      result_.detail = "this machine lacks the recorded device";
    } catch (const std::runtime_error& problem) {
      if (!options_.device.empty()) throw;
      result_.detail = problem.what();
    }
    result_.check = Check::no_device;
    return false;
  }

  bool has_time() {
    result_.out_of_time |= experiment::steady_now() > deadline_;
    return !result_.out_of_time;
  }

  bool forget_unwritten_reads(const Script& script, const experiment::Outcome& outcome) {
    const size_t before = unwritten_.size();
    for (const size_t check :
         experiment::checks_of_unwritten_memory(model_, script, settings_, outcome))
      unwritten_.insert(script.steps[check].origin);
    return unwritten_.size() > before;
  }

  // The machine may be less busy than it was, or be another, so a replay of what is known to show
  // the problem sets the standard. Others must pass it with room to spare, for noise.
  bool judge(Watch& watch, Duration cost, bool sets_standard) const {
    if (watch.at_least == Duration::zero()) {
      const bool zeros_may_shorten =
          goal_.scope == Goal::Scope::launch && options_.no_data && !result_.has_stand_ins;
      return !zeros_may_shorten || watch.recorded < 5ms || watch.replayed >= watch.recorded / 10;
    }
    const Duration seen = std::min(watch.replayed, cost);
    if (!sets_standard) return seen >= watch.at_least * 3 / 2;
    if (seen < watch.at_least / tolerated_speedup) return false;
    watch.at_least = std::min(watch.at_least, seen / tolerated_speedup);
    return true;
  }

  Check try_out(const Draft& draft, bool sets_standard) {
    const Script script = shipped(draft);
    if (options_.progress)
      options_.progress(fmt::format("Replay {}: {}", result_.replays + 1,
                                    text::count(script.count(Step::Op::call), "call")));
    const experiment::Trial trial =
        experiment::run_trial(script, settings_, goal_.needs_cold_caches());
    if (result_.replays++ == 0 && result_.has_stand_ins && stand_ins_.calibrate(trial.recording))
      return try_out(draft, sets_standard);
    if (history_.empty() && forget_unwritten_reads(script, trial.outcome))
      return try_out(draft, sets_standard);
    result_.difference = first_difference(script, trial.outcome);
    const auto cost = goal_.finding ? cost_of_finding(model_, goal_, script, trial) : Duration();
    std::vector<Watch> watches = goal_.watches;
    for (Watch& watch : watches) watch.replayed = replayed_time(watch, script, trial);
    if (!cost || !std::all_of(watches.begin(), watches.end(),
                              [&](Watch& watch) { return judge(watch, *cost, sets_standard); }))
      return Check::failed;
    const bool matches = trial.outcome.matches(script);
    if (!matches && !goal_.finding) return Check::failed;
    goal_.watches = watches;
    result_.lost_rules = goal_.rules;
    if (!goal_.rules.empty())
      for (const diagnose::Finding& finding : diagnose::diagnose(trial.recording).findings)
        result_.lost_rules.erase(finding.rule);
    if (!matches) return Check::ends_otherwise;
    // Once something works, a variant that loops for ever need not be waited for long.
    Duration longest{};
    for (const experiment::Outcome::Result& step : trial.outcome.results)
      longest = std::max(longest, step.time);
    settings_.step_limit = std::min(settings_.step_limit, 5s + 5 * longest);
    return Check::passed;
  }

  bool accept(Draft draft) {
    const Check check = try_out(draft, history_.empty());
    if (check > result_.check || check == Check::failed) return false;
    result_.check = check;
    history_.push_back(std::move(draft));
    return true;
  }

  bool find_start() {
    for (size_t i = 0; i < selections_.size() && (i == 0 || has_time()); i++) {
      Draft draft = first_draft(i);
      if (accept(draft)) return true;
      // The second try is also the first with the driver's caches warm.
      if (options_.no_data && !options_.no_source)
        draft.scalars = scalar_slots(model_, draft.script);
      if ((i == 0 || !draft.scalars.empty()) && accept(draft)) return true;
    }
    return false;
  }

  // Delta debugging: takes away ever smaller runs of the optional steps, from the last to the
  // first.
  void drop_steps() {
    const auto optional_steps = [&] {
      std::vector<size_t> found;
      const Script& script = history_.back().script;
      for (size_t i = 0; i < script.steps.size(); i++)
        if (is_optional(script.steps[i], goal_)) found.push_back(i);
      return found;
    };
    for (size_t run = optional_steps().size(); run > 0; run = run == 1 ? 0 : (run + 1) / 2) {
      for (size_t end = SIZE_MAX; end > 0 && has_time(); end -= std::min(end, run)) {
        const std::vector<size_t> candidates = optional_steps();
        end = std::min(end, candidates.size());
        const Draft& current = history_.back();
        Selection wanted(current.script.steps.size());
        for (size_t i = 0; i < candidates.size(); i++)
          wanted[candidates[i]] = i + run < end || i >= end;
        Draft smaller{sliced(current.script, wanted, goal_), current.scalars};
        if (is_new(smaller.script) && smaller.script.steps.size() < current.script.steps.size())
          accept(std::move(smaller));
      }
    }
  }

  bool is_new(const Script& script) {
    std::string key;
    for (const Step& step : script.steps) key += fmt::format("{} ", step.origin.index());
    return tried_.insert(std::hash<std::string>()(key)).second;
  }

  void drop_contents() {
    const Draft& current = history_.back();
    if (!options_.no_data && current.script.count(Step::Op::store) && has_time())
      accept({without_contents(current.script)});
  }

  // Regardless of the budget: shipping a value that is not needed would break a promise.
  void drop_scalars() {
    const ScalarSlots in_use = scalar_slots(model_, history_.back().script);
    std::erase_if(history_.back().scalars,
                  [&](const auto& slot) { return !in_use.contains(slot); });
    const std::vector slots(history_.back().scalars.begin(), history_.back().scalars.end());
    drop_scalars(slots);
  }

  void drop_scalars(std::span<const ScalarSlots::value_type> slots) {
    Draft fewer = history_.back();
    for (const auto& slot : slots) fewer.scalars.erase(slot);
    if (slots.empty() || accept(fewer)) return;
    if (slots.size() == 1) {
      // Neither noise nor a machine that has become less busy may keep a value in.
      try_out(history_.back(), true);
      accept(fewer);
      return;
    }
    drop_scalars(slots.first(slots.size() / 2));
    drop_scalars(slots.subspan(slots.size() / 2));
  }

  // A draft may have passed by luck. Goes back to the last one that passes again.
  void confirm() {
    const ScalarSlots scalars = history_.back().scalars;
    for (int attempts = 0; history_.size() > 1; attempts++) {
      history_.back().scalars = scalars;
      if (try_out(history_.back(), false) <= result_.check) return;
      history_.resize(attempts < 3 ? history_.size() - 1 : 1);
    }
  }

  const model::Model& model_;
  Goal& goal_;
  const ReduceOptions& options_;
  Script whole_;
  std::vector<Selection> selections_;
  StandIns stand_ins_;
  experiment::PlaySettings settings_;
  Duration deadline_ = experiment::steady_now() + options_.budget;
  std::vector<Draft> history_;  // each passed, and is smaller than the one before
  std::set<size_t> tried_;
  std::set<model::CallId> unwritten_;  // reads whose checksums mean nothing
  Reduction result_;
};

}  // namespace

Reduction reduce(const model::Model& model, Goal& goal, const ReduceOptions& options) {
  if (goal.checks && options.no_source)
    throw text::BadInput(
        "this fault lies in the kernel's source, so a reproducer with --no-source cannot show it");
  // In a whole run, short gaps are mostly noise, and would keep its loops from folding.
  const experiment::ScriptOptions gaps{goal.finding ? 1ms : 20ms, goal.needs_idle_pauses()};
  Script whole = tidied(experiment::make_script(model, goal.process, gaps), goal);
  if (goal.scope != Goal::Scope::pattern && goal.focus && !whole.step_of(goal.focus))
    throw text::BadInput(fmt::format("this {} cannot be replayed{}", model.calls[goal.focus].name(),
                                     whole.caveats.empty()
                                         ? ": it concerns only the recorded machine"
                                         : "; the run has " + whole.caveats[0].text));
  // A replay may answer any query otherwise, but this one's failure is the problem.
  if (const auto focus = whole.step_of(goal.focus); focus && model.calls[goal.focus].status)
    whole.steps[*focus].status = model.calls[goal.focus].status;
  return Reducer(model, goal, options, std::move(whole)).run();
}

}  // namespace clwhy::repro
