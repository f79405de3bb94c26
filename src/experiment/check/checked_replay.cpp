// Without the program's data a replay runs on zeros, and those cause faults of their own: 0 / 0, or
// a scatter whose indexes are all equal. So a fault on stand-in data counts only if a second
// replay, on very different data, has it too.
#include "experiment/check/checked_replay.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "experiment/check/stand_in_data.hpp"
#include "model/builds.hpp"
#include "text/units.hpp"

namespace clwhy::experiment {
namespace {

using model::KernelFault;
using trace::Fault;

bool is_race_fault(const KernelFault& fault) {
  return fault.kind == Fault::race || fault.kind == Fault::same_value ||
         fault.kind == Fault::lockstep_race;
}

bool is_about_values(const KernelFault& fault) {
  return fault.kind == Fault::non_finite || fault.kind == Fault::removed_test;
}

// The replay's compiler reached its headers by paths that lead out of a folder and into a copy.
void restore_header_path(const model::Model& model, model::CommandId command,
                         KernelFault::Place& place) {
  const model::Function* function = model.function_of(command);
  if (!function || place.file.empty()) return;
  const auto units = model::compilations_of(model, function->program, function->build);
  if (place.unit >= units.size()) return;
  if (const model::Program::Header* header = find_header(*units[place.unit].build, place.file))
    place.file = header->path;
}

// The trial's checks, with the recording's commands in the place of the replay's.
model::Checks checks_as_recorded(const model::Model& model, const Script& script,
                                 const Trial& trial) {
  std::unordered_map<model::CommandId, model::CommandId> recorded;
  const std::vector<model::CallId> calls = replayed_calls(script, trial);
  for (size_t i = 0; i < calls.size(); i++)
    if (const model::CallId origin = script.steps[i].origin;
        calls[i] && origin && model.calls[origin].command())
      recorded[trial.recording.calls[calls[i]].command()] = model.calls[origin].command();
  model::Checks checks = trial.recording.checks;
  const auto translate = [&](auto& rows) {
    std::erase_if(rows, [&](const auto& row) { return !recorded.contains(row.command); });
    for (auto& row : rows) row.command = recorded[row.command];
  };
  translate(checks.commands);
  translate(checks.faults);
  for (KernelFault& fault : checks.faults)
    for (KernelFault::Place* place : {&fault.place, &fault.other_place, &fault.declaration})
      restore_header_path(model, fault.command, *place);
  return checks;
}

void keep_confirmed_faults(const model::Model& model, const Script& script,
                           const PlaySettings& settings, const std::vector<Input>& inputs,
                           model::Checks& checks) {
  const auto input_of = [&](const KernelFault& fault) { return inputs[fault.command.index()]; };
  std::erase_if(checks.faults, [&](const KernelFault& fault) {
    return input_of(fault) == Input::unknown ||
           (input_of(fault) == Input::stand_in && is_about_values(fault));
  });
  model::CallId last(0);
  for (const KernelFault& fault : checks.faults)
    if (input_of(fault) == Input::stand_in)
      last = std::max(last, model.commands[fault.command].call);
  if (last == model::CallId(0)) return;

  Script varied = with_stand_in_data(model, script, StandInData::distinct);
  const size_t end = varied.step_of(last).value() + 1;
  varied = settled(std::move(varied), end);
  std::multimap<model::CommandId, KernelFault> again;
  for (KernelFault& fault :
       checks_as_recorded(model, varied, run_trial(varied, settings, false)).faults)
    again.emplace(fault.command, fault);
  std::vector<KernelFault> confirmed;
  for (const KernelFault& fault : checks.faults) {
    const auto [first, past] = again.equal_range(fault.command);
    const auto same =
        std::find_if(first, past, [&](const auto& it) { return is_same_fault(fault, it.second); });
    if (input_of(fault) == Input::recorded)
      confirmed.push_back(fault);
    else if (same != past)  // on zeros, racing stores agree
      confirmed.push_back(fault.kind == Fault::same_value ? same->second : fault);
  }
  checks.faults = std::move(confirmed);
}

void add_replay_gaps(const model::Model& model, model::ProcessId process,
                     const std::vector<Input>& inputs, model::Checks& checks) {
  std::set<model::CommandId> seen;
  for (model::CheckedCommand& checked : checks.commands) {
    seen.insert(checked.command);
    if (!checked.runs_unchanged && inputs[checked.command.index()] == Input::unknown)
      checked = {checked.command, true, false, {"the replay could not make its input"}};
  }
  uint64_t on_stand_ins = 0;
  for (const model::CommandId id : model.commands.ids()) {
    if (model.commands[id].kind != model::CommandKind::launch ||
        model.threads[model.call_of(id).thread].process != process)
      continue;
    on_stand_ins += inputs[id.index()] == Input::stand_in;
    if (!seen.contains(id)) checks.commands.push_back({id, true, false, {"it was not replayed"}});
  }
  if (on_stand_ins)
    checks.gaps.push_back(fmt::format(
        "NaN, and any other fault that depends on the data, in {}. The trace lacks what the "
        "program uploaded, so the replay made up two sets of values, and counts only the faults "
        "that both gave. {}",
        text::count(on_stand_ins, "launch"),
        model.run.fact("capture") == "on"
            ? "Record with a larger --capture-limit to check the real data."
            : "Record with `clwhy run --capture` to check the real data."));
}

}  // namespace

bool is_same_fault(const KernelFault& one, const KernelFault& other) {
  if (one.argument != other.argument || one.name != other.name || one.size != other.size)
    return false;
  // Which of the two accesses notices a race, and how often, differs from run to run.
  const auto at = [](const KernelFault::Place& it) { return std::pair(it.line, it.column); };
  if (is_race_fault(one) && is_race_fault(other))
    return at(one.place) == at(other.place) || at(one.place) == at(other.other_place) ||
           at(one.other_place) == at(other.place);
  if (one.kind != other.kind || one.flags != other.flags || at(one.place) != at(other.place))
    return false;
  if (one.kind == Fault::unwritten_download)
    return std::tie(one.a, one.b, one.c) == std::tie(other.a, other.b, other.c);
  return one.count == other.count && (one.item != other.item || one.a == other.a);
}

Trial check_replay(const model::Model& model, model::ProcessId process, const Script& script,
                   const PlaySettings& settings, model::Checks& checks) {
  Trial trial = run_trial(script, settings, false);
  const std::vector<Input> inputs = inputs_of_commands(model, process, script, trial.outcome);
  model::Checks found = checks_as_recorded(model, script, trial);
  keep_confirmed_faults(model, script, settings, inputs, found);
  add_replay_gaps(model, process, inputs, found);
  // Those that only leave out comparisons, or data, are no gaps or have their own words.
  for (const Script::Caveat& caveat : script.caveats)
    if (caveat.text.find("checksum") == std::string::npos)
      found.gaps.push_back("what the replay left out: " + caveat.text);
  std::ranges::move(found.commands, std::back_inserter(checks.commands));
  std::ranges::move(found.faults, std::back_inserter(checks.faults));
  std::ranges::move(found.gaps, std::back_inserter(checks.gaps));

  model::Model& replay = trial.recording;
  replay.sites = model.sites;
  for (const model::CallId call : replay.calls.ids()) replay.calls[call].site = model::SiteId(0);
  const std::vector<model::CallId> calls = replayed_calls(script, trial);
  for (size_t i = 0; i < calls.size(); i++)
    if (calls[i] && script.steps[i].origin)
      replay.calls[calls[i]].site = model.calls[script.steps[i].origin].site;
  return trial;
}

}  // namespace clwhy::experiment
