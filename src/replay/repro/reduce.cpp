// Starts from the smallest slice that shows the finding, then takes away steps, data and scalars
// for as long as it still shows. What is replayed is always what would be shipped, stand-ins and
// all.
#include "replay/repro/reduce.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "diagnose/diagnosis.hpp"
#include "replay/repro/scrub.hpp"
#include "replay/repro/select.hpp"
#include "replay/repro/stand_ins.hpp"
#include "replay/repro/trial.hpp"
#include "replay/script/from_model.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::replay {
namespace {

using model::Duration;
using Check = Reduction::Check;
using namespace std::chrono_literals;

struct Draft {
  Script script;
  ScalarSlots scalars;  // that --no-data lets through
};

// The replay's call for a step: calls of one kind come in the same order in both.
model::CallId replayed_call(const Script& script, size_t index, const model::Model& recording) {
  const Api api = script.steps[index].api;
  auto earlier = std::count_if(script.steps.begin(), script.steps.begin() + index,
                               [&](const Step& step) { return step.is(api); });
  for (const model::CallId call : recording.calls.ids())
    if (recording.calls[call].api == api && earlier-- == 0) return call;
  return {};
}

// With room to spare over the reproducer's own threshold, for noise.
bool shows_finding(const Goal& goal, const Script& script, const model::Model& recording) {
  const auto focus = script.step_of(goal.focus);
  const bool anywhere = goal.scope == Goal::Scope::pattern || !focus ||
                        goal.rule() == "queue-full" ||
                        script.steps[*focus].does(trace::Action::query) || goal.rule() == "crash";
  const model::CallId call = anywhere ? model::CallId() : replayed_call(script, *focus, recording);
  Duration at_least{};
  for (const Watch& watch : goal.watches) at_least = std::max(at_least, watch.at_least * 3 / 2);
  for (const diagnose::Finding& finding : diagnose::diagnose(recording).findings) {
    if (finding.rule != goal.rule()) continue;
    if ((anywhere || finding.call == call) && finding.cost >= at_least) return true;
    for (const diagnose::Occurrence& occurrence : finding.occurrences)
      if (occurrence.call == call && occurrence.cost >= at_least) return true;
  }
  return false;
}

// The reproducer's own test of each time.
bool meets_watches(const Goal& goal, const Script& script, const Trial& trial,
                   bool needs_duration) {
  return std::all_of(goal.watches.begin(), goal.watches.end(), [&](const Watch& watch) {
    const auto step = script.step_of(watch.call);
    if (!step) return true;
    if (watch.measure == Watch::Measure::call)
      return trial.outcome.results[*step].time >= watch.at_least;
    if (!needs_duration || watch.recorded < 5ms) return true;
    const model::CallId call = replayed_call(script, *step, trial.recording);
    return call && trial.recording.calls[call].command() &&
           trial.recording.run_time(trial.recording.calls[call].command()) >= watch.recorded / 10;
  });
}

class Reducer {
 public:
  Reducer(const model::Model& model, Parameters& parameters, const Goal& goal,
          const ReduceOptions& options, Script whole)
      : model_(model),
        goal_(goal),
        options_(options),
        whole_(std::move(whole)),
        selections_(candidate_selections(model, parameters, whole_, goal)),
        stand_ins_(model, parameters, goal, whole_.device),
        settings_(settings_for(model, whole_, options.device)) {
    settings_.hang_limit = 1200ms;
  }

  Reduction run() {
    Draft draft = first_draft(0);
    const bool is_untouched =
        goal_.scope == Goal::Scope::run && !options_.no_data && !options_.no_source;
    if (options_.check && !is_untouched && find_device()) {
      result_.check = Check::failed;
      if (find_start()) {
        if (goal_.finding) drop_steps();
        if (goal_.finding) drop_contents();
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
    Script script = options_.no_source ? stand_ins_.apply(draft.script) : draft.script;
    if (options_.no_data)
      script = with_zeros(model_, without_contents(std::move(script)), draft.scalars);
    return completed(std::move(script), goal_);
  }

  bool find_device() {
    try {
      result_.detail = device_to_be_used(settings_);
      if (!options_.device.empty() || result_.detail == text::trim(settings_.recorded_device))
        return true;
      result_.detail = "this machine lacks the recorded device";
    } catch (const text::BadInput& problem) {
      if (!options_.device.empty()) throw;
      result_.detail = problem.what();
    }
    result_.check = Check::no_device;
    return false;
  }

  bool has_time() {
    result_.out_of_time |= std::chrono::steady_clock::now() > deadline_;
    return !result_.out_of_time;
  }

  Check try_out(const Draft& draft) {
    const Script script = shipped(draft);
    if (options_.progress)
      options_.progress(fmt::format("Replay {}: {}", result_.replays + 1,
                                    text::count(script.count(Step::Op::call), "call")));
    const Trial trial = run_trial(script, settings_, goal_.needs_cold_caches());
    if (result_.replays++ == 0 && options_.no_source && stand_ins_.calibrate(trial.recording))
      return try_out(draft);
    const bool needs_duration =
        goal_.scope == Goal::Scope::launch && options_.no_data && !options_.no_source;
    if (goal_.finding && !shows_finding(goal_, script, trial.recording)) return Check::failed;
    if (!meets_watches(goal_, script, trial, needs_duration)) return Check::failed;
    if (!trial.outcome.matches(script))
      return goal_.finding ? Check::ends_otherwise : Check::failed;
    // Once something works, a variant that loops for ever need not be waited for long.
    Duration longest{};
    for (const Outcome::Result& step : trial.outcome.results)
      longest = std::max(longest, step.time);
    settings_.step_limit = std::min(settings_.step_limit, 5s + 5 * longest);
    return Check::passed;
  }

  bool accept(Draft draft) {
    const Check check = try_out(draft);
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
    for (const auto& slot : ScalarSlots(history_.back().scalars)) {
      Draft fewer = history_.back();
      fewer.scalars.erase(slot);
      if (in_use.contains(slot)) accept(std::move(fewer));
    }
  }

  // A draft may have passed by luck. Goes back to the last one that passes again.
  void confirm() {
    const ScalarSlots scalars = history_.back().scalars;
    for (int attempts = 0; history_.size() > 1; attempts++) {
      history_.back().scalars = scalars;
      if (try_out(history_.back()) <= result_.check) return;
      history_.resize(attempts < 3 ? history_.size() - 1 : 1);
    }
  }

  const model::Model& model_;
  const Goal& goal_;
  const ReduceOptions& options_;
  Script whole_;
  std::vector<Selection> selections_;
  StandIns stand_ins_;
  PlaySettings settings_;
  std::chrono::steady_clock::time_point deadline_ =
      std::chrono::steady_clock::now() + options_.budget;
  std::vector<Draft> history_;  // each passed, and is smaller than the one before
  std::set<size_t> tried_;
  Reduction result_;
};

}  // namespace

Reduction reduce(const model::Model& model, Parameters& parameters, const Goal& goal,
                 const ReduceOptions& options) {
  // In a whole run, short gaps are mostly noise, and would keep its loops from folding.
  const ScriptOptions gaps{goal.finding ? 1ms : 20ms, goal.needs_idle_pauses()};
  Script whole = tidied(make_script(model, goal.process, gaps), goal);
  if (goal.scope != Goal::Scope::pattern && goal.focus && !whole.step_of(goal.focus))
    throw text::BadInput(fmt::format("this {} cannot be replayed{}", model.calls[goal.focus].name(),
                                     whole.caveats.empty()
                                         ? ": it concerns only the recorded machine"
                                         : "; the run has " + whole.caveats[0].text));
  return Reducer(model, parameters, goal, options, std::move(whole)).run();
}

}  // namespace clwhy::replay
