// clwhy replay
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/command.hpp"
#include "cli/part.hpp"
#include "cli/status_line.hpp"
#include "cli/summary.hpp"
#include "experiment/engine/other_data.hpp"
#include "experiment/engine/trial.hpp"
#include "experiment/engine/unwritten.hpp"
#include "experiment/script/from_model.hpp"
#include "experiment/script/headers.hpp"
#include "model/describe.hpp"
#include "opencl/names.hpp"
#include "os/signals.hpp"
#include "report/page.hpp"
#include "report/summary.hpp"
#include "text/units.hpp"

namespace clwhy::cli {
namespace {

using experiment::Outcome;
using experiment::Script;
using experiment::Step;

constexpr size_t differences_shown = 10;

std::string describe_replayed_step(const model::Model& model, const Step& step) {
  if (!step.origin) return std::string(name_of(step.api));
  return fmt::format("{} at {}", model::describe_call(model, step.origin),
                     model::describe_site(model, step.origin));
}

std::string describe_difference(const model::Model& model, const Step& step, int32_t status) {
  const std::string call = text::capitalized(describe_replayed_step(model, step));
  if (step.op == Step::Op::check) return call + " gave other data";
  std::string line = fmt::format("{} returned {}, and {} in the recording", call,
                                 opencl::error_name(status), opencl::error_name(*step.status));
  if (step.is(trace::Api::clCreateProgramWithBinary) && model.run.fact("capture") == "on")
    line += ". A binary fits only its own driver: record with the program's kernel cache off";
  return line;
}

std::string describe_ending(const model::Model& model, const Script& script,
                            const Outcome& outcome) {
  const auto open = outcome.last_open_step();
  const std::string where = open ? " in " + describe_replayed_step(model, script.steps[*open]) : "";
  const bool as_recorded = outcome.ending == script.ending;
  if (outcome.ending == Script::Ending::crash)
    return fmt::format("It crashed{} ({}){}.", where,
                       outcome.signal ? os::signal_name(outcome.signal) : "the driver exited",
                       as_recorded ? ", as the recorded run did" : "");
  if (outcome.ending == Script::Ending::hang)
    return fmt::format("It hung{}{}.", where,
                       as_recorded ? ", as the recorded run did" : "; --timeout waits longer");
  if (as_recorded) return "";
  return fmt::format("Every call returned, but the recorded run {}.",
                     script.ending == Script::Ending::hang ? "hung" : "crashed");
}

void write_tally(report::Page& page, const model::Model& model, const Script& script,
                 const Outcome& outcome) {
  struct Tally {
    uint64_t compared = 0, differing = 0;
  } statuses, checksums;
  model::Duration recorded{}, replayed{};
  for (size_t i = 0; i < script.steps.size(); i++) {
    const Step& step = script.steps[i];
    const Outcome::Result& result = outcome.results[i];
    if (!result.done || !result.made || !step.status) continue;
    Tally& tally = step.op == Step::Op::check ? checksums : statuses;
    tally.compared++;
    tally.differing += result.status != *step.status;
    if (step.op == Step::Op::call && step.origin)
      recorded += model.calls[step.origin].duration(), replayed += result.time;
  }
  const auto verdict = [](const Tally& tally) {
    return fmt::format("{} of {} match", text::count(tally.compared - tally.differing),
                       text::count(tally.compared));
  };
  page.line({{"  Statuses   " + verdict(statuses)}});
  if (checksums.compared)
    page.line({{"  Checksums  " + verdict(checksums)}});
  else if (model.run.fact("capture") != "on")
    page.line({{"  Checksums  none: recorded without --capture, so it ran on zeros"}});
  page.line({{fmt::format("  In calls   {}, against {} in the recording", text::duration(replayed),
                          text::duration(recorded))}});
}

// Differences that read the same.
struct FoldedDifference {
  std::string line;
  size_t times = 0;
  std::optional<experiment::Deviation> deviation;
};

void write_causes_of_other_data(report::Page& page, const model::Model& model) {
  page.paragraph(
      "Checksums are exact, and two drivers may round floats differently and both be right. Larger "
      "differences come from a race (see `clwhy report`), an access out of bounds (see --emulate), "
      "rounding that later steps magnify, or a driver's fault.");
  if (std::any_of(model.memories.begin(), model.memories.end(),
                  [](const model::Memory& memory) { return memory.flags & CL_MEM_USE_HOST_PTR; }))
    page.paragraph(
        "If the program writes to CL_MEM_USE_HOST_PTR memory without mapping it, the trace lacks "
        "that data.");
}

void write_differences(report::Page& page, const model::Model& model, const Script& script,
                       const Outcome& outcome) {
  const auto deviations = experiment::deviations_of_reads(model, script, outcome);
  size_t not_made = 0, unlisted = 0;
  bool unexplained_data = false, other_status = false;
  std::vector<FoldedDifference> lines;
  for (const size_t i : outcome.differences) {
    if (!outcome.results[i].made) {
      not_made += script.steps[i].op == Step::Op::call;
      continue;
    }
    const std::string line = describe_difference(model, script.steps[i], outcome.results[i].status);
    auto same = std::find_if(lines.begin(), lines.end(),
                             [&](const FoldedDifference& shown) { return shown.line == line; });
    if (same == lines.end() && lines.size() < differences_shown) same = lines.insert(same, {line});
    other_status |= script.steps[i].op == Step::Op::call;
    if (same == lines.end()) {
      unlisted++;
      continue;
    }
    same->times++;
    if (const auto found = deviations.find(i); found != deviations.end())
      same->deviation = combined(same->deviation.value_or(experiment::Deviation()), found->second);
  }
  for (const auto& [line, times, deviation] : lines) {
    page.paragraph(line + (times > 1 ? " (" + text::count(times, "time") + ")." : "."));
    if (deviation) page.paragraph(describe_deviation(*deviation), "  ");
    unexplained_data |= !deviation || !deviation->differing || !deviation->within_rounding();
  }
  if (unlisted) page.paragraph(fmt::format("And {} more.", text::count(unlisted)));
  if (not_made)
    page.paragraph(fmt::format(
        "Left out {}: this driver lacks the function, or failed to make an object for it.",
        text::count(not_made, "call")));
  if (unexplained_data && !other_status && !not_made) write_causes_of_other_data(page, model);
}

// Says what Oclgrind saw and what it did not. True if it ran all of the process's launches.
bool write_coverage(report::Page& page, const model::Model& model, model::ProcessId process,
                    const std::set<model::CallId>& finished, const experiment::Emulation& emulation,
                    const experiment::EmulationLog& log) {
  std::map<std::string, uint64_t> unchecked;
  for (const model::CommandId id : model.commands.ids())
    if (model.commands[id].kind == model::CommandKind::launch && model.function_of(id) &&
        model.threads[model.call_of(id).thread].process == process &&
        !finished.contains(model.commands[id].call))
      unchecked[model.function_of(id)->name]++;
  const std::string& no_races = emulation.why_races_are_unchecked();
  const bool whole = unchecked.empty() && log.failures.empty();
  page.blank();
  if (finished.empty())
    page.paragraph("Oclgrind ran no launch to its end.", "", report::Style::yellow);
  else
    page.paragraph(
        fmt::format("Oclgrind checked {} for invalid accesses{} and divergent barriers{}.",
                    text::count(finished.size(), "launch"),
                    no_races.empty() ? ", races between work-items" : "",
                    log.errors.empty() && whole ? ", and found no error" : ""),
        "", log.errors.empty() && whole ? report::Style::green : report::Style::plain);
  const auto not_checked = [&](const std::string& what) {
    page.paragraph("Not checked: " + what + ".", "", report::Style::yellow);
  };
  for (const auto& [kernel, launches] : unchecked)
    not_checked(fmt::format("`{}`, since {} of it did not run to the end", kernel,
                            text::count(launches, "launch")));
  for (const std::string& failure : log.failures)
    not_checked("what Oclgrind failed at: " + failure);
  if (!no_races.empty()) not_checked("races between work-items, since " + no_races);
  if (!finished.empty())
    page.paragraph(
        "It does not look for reads of uninitialized memory. `clwhy report` finds races between "
        "commands.",
        "", report::Style::dim);
  return whole;
}

void write_kernel_errors(report::Page& page, const experiment::EmulationLog& log) {
  for (const experiment::KernelError& error : log.errors) {
    page.blank();
    page.paragraph(fmt::format("{}: `{}`{}{}", error.what, error.kernel,
                               error.line ? fmt::format(", line {}", error.line) : "",
                               error.header.empty() ? "" : " of " + error.header),
                   "", report::Style::red);
    if (!error.code.empty()) page.line({{"    " + error.code}});
    page.paragraph(
        text::count(error.count, "time") +
            (error.work_item.empty() ? "" : ", first seen at global id " + error.work_item),
        "  ", report::Style::dim);
  }
  if (log.cut_short)
    page.paragraph("Oclgrind stopped reporting here: mend these errors to see later ones.", "",
                   report::Style::yellow);
}

experiment::PlaySettings play_settings(const Arguments& arguments, const model::Model& model,
                                       const Script& script,
                                       const experiment::Emulation* emulation) {
  experiment::PlaySettings settings =
      experiment::settings_for(model, script, arguments.get("--device"));
  settings.emulation = emulation;
  if (emulation) settings.step_limit = std::chrono::hours(1);
  if (arguments.has("--timeout"))
    settings.hang_limit = settings.step_limit = text::parse_duration(arguments.get("--timeout"));
  return settings;
}

// Takes the checks that prove nothing out of the outcome, and counts them.
size_t excuse_unwritten_reads(const model::Model& model, const Script& script,
                              const experiment::PlaySettings& settings, Outcome& outcome) {
  const auto excused = experiment::checks_of_unwritten_memory(model, script, settings, outcome);
  for (const size_t check : excused) outcome.results[check].made = false;
  return std::erase_if(outcome.differences, [&](size_t step) {
    return std::binary_search(excused.begin(), excused.end(), step);
  });
}

// True if all of the run was replayed.
bool write_caveats(report::Page& page, const model::Model& model, const Script& script) {
  bool whole = model.run.complete();
  for (const Script::Caveat& caveat : script.caveats) {
    const std::string calls = caveat.calls ? " (" + text::count(caveat.calls, "call") + ")" : "";
    page.paragraph(experiment::not_replayed(caveat.text + calls), "", report::Style::yellow);
    whole &= !caveat.calls;
  }
  report::write_missing(page, model.run);
  return whole;
}

// True if it matches in full.
bool replay_process(const Arguments& arguments, const model::Model& model,
                    model::ProcessId process) {
  Script script = experiment::with_recorded_headers(model, experiment::make_script(model, process));
  std::optional<experiment::Emulation> emulation;
  if (arguments.has("--emulate")) emulation.emplace(model, script);
  if (emulation) script = for_oclgrind(std::move(script));
  const experiment::PlaySettings settings =
      play_settings(arguments, model, script, emulation ? &*emulation : nullptr);
  StatusLine status;
  Outcome outcome = experiment::play(script, settings, [&](double done) {
    status.show(fmt::format("replaying: {:.0f}%", done * 100));
  });
  const experiment::EmulationLog log =
      emulation ? experiment::parse_emulation_log(outcome.errors) : experiment::EmulationLog();
  status.show("looking for reads of memory that nothing wrote");
  const size_t unwritten =
      log.errors.empty() ? excuse_unwritten_reads(model, script, settings, outcome) : 0;
  status.show("");
  if (!emulation) fputs(text::printable(outcome.errors).c_str(), stderr);
  fputs(text::printable(outcome.output).c_str(), stdout);

  report::Page page(stdout);
  page.heading(fmt::format("Replayed {} on {}",
                           text::base_name(model.processes[process].executable),
                           outcome.device.empty() ? "no device" : outcome.device));
  if (outcome.device != settings.target.recorded_device)
    page.line({{"  Recorded   on " + settings.target.recorded_device}});
  if (model.run.is_part())
    page.line(
        {{fmt::format("  Part       from {} to {}", text::moment(model.run.from.time_since_epoch()),
                      text::moment(model.run.last().time_since_epoch()))}});
  write_tally(page, model, script, outcome);
  page.blank();
  write_differences(page, model, script, outcome);
  if (const std::string ending = describe_ending(model, script, outcome); !ending.empty())
    page.paragraph(ending);
  if (unwritten)
    page.paragraph(fmt::format("Not compared: {} whose data depends on memory that nothing wrote.",
                               text::count(unwritten, "read")),
                   "", report::Style::yellow);
  const bool whole = write_caveats(page, model, script), matches = outcome.matches(script);
  page.line({{!matches                          ? "The replay differs from the recording."
              : whole && script.caveats.empty() ? "The replay matches the recording."
              : whole                           ? "All that was compared matches the recording."
                      : "What could be replayed matches, but that is not the whole run.",
              matches && whole ? report::Style::green : report::Style::red}});
  const bool checked =
      !emulation ||
      write_coverage(page, model, process, outcome.finished_launches(script), *emulation, log);
  write_kernel_errors(page, log);
  page.print();
  return matches && whole && checked && log.errors.empty();
}

int run_replay(const Arguments& arguments) {
  if (experiment::perform_trial_if_asked()) return success;
  if (arguments.has("--emulate") && arguments.has("--device"))
    throw text::BadInput("--emulate runs on Oclgrind, so --device does not go with it");
  const model::Model model =
      arguments.has("--finding")
          ? load_for_finding(arguments, Incomplete::in_page).model
          : load_trace(arguments.get("TRACE"),
                       with_part(arguments, experiment::script_load_options()),
                       Incomplete::in_page);
  std::vector<model::ProcessId> processes = experiment::replayable_processes(model);
  if (processes.empty()) throw text::BadInput(experiment::nothing_to_replay(model));
  std::sort(processes.begin(), processes.end());
  bool matches = true;
  for (const model::ProcessId process : processes)
    matches &= replay_process(arguments, model, process);
  return matches ? success : mismatch;
}

}  // namespace

Command replay_command() {
  return with_part_options(
      {"replay",
       "Issue a trace's calls again, on any device, and compare the results",
       "This runs code from the trace, so replay only traces that you trust. It compares "
       "each call's status and, for a trace from `clwhy run --capture`, a checksum of each read. "
       "It exits 0 if all match, and 1 if any differs or part of the run cannot be replayed.",
       {{"TRACE", "", "A trace from `clwhy run`"},
        {"--finding", "N",
         "Of a long run, only the calls that lead up to this finding: its number or rule"},
        {"--device", "DEVICE", experiment::device_option_help},
        {"--emulate", "",
         "Run on the Oclgrind simulator, which is slow, to see out-of-bounds accesses and races "
         "with their "
         "kernel line"},
        {"--timeout", "TIME",
         "Take a call that lasts this long for a hang (default: 60s, or ten times the slowest "
         "recorded call)"}},
       {"clwhy run --capture -o app.clwhy -- ./app", "clwhy replay app.clwhy --device nvidia",
        "clwhy replay app.clwhy --emulate"},
       run_replay});
}

}  // namespace clwhy::cli
