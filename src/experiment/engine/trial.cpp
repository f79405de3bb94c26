#include "experiment/engine/trial.hpp"

#include "experiment/engine/handover.hpp"
#include "model/load.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"
#include "record/collect/recording.hpp"
#include "trace/pool.hpp"

namespace clwhy::experiment {
namespace {

constexpr const char* trial_variable = "CLWHY_TRIAL";

// The script, the trace, and "cold" for empty caches. Replies with the signal that ended it, or 0.
void record_trial(const std::vector<std::string>& words) {
  os::set_variable(trial_variable, words[0].c_str());
  if (words[2] == "cold")
    for (const auto& [name, value] : cold_cache_settings) os::set_variable(name, value);
  collect::RunOptions options{{os::real_path(os::own_executable()), "replay", "trial"}, words[1]};
  options.settings.hash_transfers = true;
  options.settings.hang_after_ns = 500'000'000;
  collect::Recording recording(options, nullptr);
  recording.drain_to_end([] {});
  recording.wait_for_exit();
  os::reply(std::to_string(recording.ending_signal()));
}

}  // namespace

Trial run_trial(const Script& script, const PlaySettings& settings, bool cold_caches) {
  const Handover handover(script, settings);
  const NamelessFile trace;
  const Journal journal(script, handover.journal_path());
  // The replay watches over itself: see Journal::perform().
  const os::ChildResult child =
      os::run_task(record_trial, {handover.path(), trace.path(), cold_caches ? "cold" : "warm"},
                   {.output = os::Output::discard, .errors = os::Output::discard});
  return {journal.outcome(child.reply.empty() ? 0 : std::stoi(child.reply)),
          model::load(trace.path())};
}

// Calls of one kind come in the same order in both.
std::vector<model::CallId> replayed_calls(const Script& script, const Trial& trial) {
  std::map<Api, std::deque<model::CallId>> unclaimed;
  for (const model::CallId call : trial.recording.calls.ids())
    unclaimed[trial.recording.calls[call].api].push_back(call);
  std::vector<model::CallId> calls(script.steps.size());
  for (size_t i = 0; i < calls.size(); i++) {
    std::deque<model::CallId>& same = unclaimed[script.steps[i].api];
    if (script.steps[i].op != Step::Op::call || !trial.outcome.results[i].made || same.empty())
      continue;
    calls[i] = same.front();
    same.pop_front();
  }
  return calls;
}

bool perform_trial_if_asked() {
  const char* path = os::variable(trial_variable);
  if (path) Handover::perform(path);
  return path;
}

}  // namespace clwhy::experiment
