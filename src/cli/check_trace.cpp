// clwhy check TRACE. Its result is a copy of the trace, with notes on what the replay found.
#include <fmt/core.h>

#include "cli/check.hpp"
#include "cli/status_line.hpp"
#include "cli/summary.hpp"
#include "cli/suppressions.hpp"
#include "experiment/check/checked_replay.hpp"
#include "experiment/check/first_difference.hpp"
#include "experiment/script/from_model.hpp"
#include "experiment/script/headers.hpp"
#include "model/check_notes.hpp"
#include "model/describe.hpp"
#include "opencl/names.hpp"
#include "os/signals.hpp"
#include "record/collect/trace_file.hpp"
#include "report/summary.hpp"
#include "text/units.hpp"
#include "trace/writer.hpp"

namespace clwhy::cli {
namespace {

using experiment::Script;
using experiment::Step;

// Where the recording hung: a checked kernel is built and runs for longer.
constexpr model::Duration checked_hang_limit = std::chrono::seconds(20);

std::string call_and_site(const model::Model& model, const Step& step) {
  if (!step.origin) return "the last wait";
  return fmt::format("{} ({})", describe_call(model, step.origin),
                     describe_site(model, step.origin));
}

// Tells of the first call that worked in the recording and not here. False if there is none.
bool write_first_failure(report::Page& page, const model::Model& model, const Script& script,
                         const experiment::Trial& trial) {
  const experiment::Outcome& outcome = trial.outcome;
  for (const size_t i : outcome.differences) {
    const Step& step = script.steps[i];
    // A binary is for one driver, and the coverage lists its kernels.
    if (step.op != Step::Op::call || step.status != 0 || !outcome.results[i].made ||
        step.is(trace::Api::clCreateProgramWithBinary) ||
        step.is(trace::Api::clCreateProgramWithIL))
      continue;
    page.paragraph(
        fmt::format("Here, {} fails with {}. It worked in the recording.",
                    call_and_site(model, step), opencl::error_name(outcome.results[i].status)),
        "", report::Style::red);
    const model::CallId call = experiment::replayed_calls(script, trial)[i];
    for (const diagnose::Finding& finding : diagnose::diagnose(trial.recording).findings)
      if (call && finding.call == call && finding.severity == diagnose::Severity::error) {
        page.paragraph(finding.explanation, "   ");
        page.paragraph("Fix: " + finding.remedy, "   ", report::Style::green);
        break;
      }
    return true;
  }
  if (outcome.ending == Script::Ending::normal || outcome.ending == script.ending) return false;
  const auto open = outcome.last_open_step();
  const std::string where = open ? " in " + call_and_site(model, script.steps[*open]) : "";
  page.paragraph(
      outcome.ending == Script::Ending::hang
          ? fmt::format("The checked replay hung{}; --timeout waits longer.", where)
          : fmt::format("The checked replay crashed{}: {}.", where,
                        outcome.signal ? os::signal_name(outcome.signal) : "the driver exited"),
      "", report::Style::red);
  return true;
}

bool write_result_differences(report::Page& page, const model::Model& model, const Script& script,
                              const experiment::PlaySettings& settings, const std::string& device) {
  const auto write = [&](const experiment::ResultComparison& comparison) {
    for (const std::string& paragraph : comparison.paragraphs)
      page.paragraph(paragraph, "", comparison.differs ? report::Style::red : report::Style::plain);
    return comparison.differs;
  };
  const std::string& recorded = settings.target.recorded_device;
  const bool has_both =
      device != recorded && experiment::name_of_device({"", recorded}) == recorded;
  if (!has_both && !script.count(Step::Op::check))
    page.paragraph(
        fmt::format("Results were not compared: {}, and the trace holds none. `clwhy run "
                    "--capture` records them.",
                    device == recorded ? "this is the recorded device"
                                       : "this machine lacks the recorded device"),
        "", report::Style::yellow);
  return (has_both && write(experiment::compare_devices(model, script, settings, device))) ||
         write(experiment::compare_with_recording(model, script, settings));
}

struct CheckedTrace {
  std::vector<std::string> notes;
  bool differs = false;
};

CheckedTrace replay_with_checks(const Arguments& arguments, uint32_t asked) {
  const model::Model model =
      load_trace(arguments.get("TRACE"), experiment::script_load_options(), Incomplete::in_page);
  std::vector<model::ProcessId> processes = experiment::replayable_processes(model);
  if (processes.empty()) throw text::BadInput(experiment::nothing_to_replay(model));
  std::ranges::sort(processes);
  model::Checks checks{asked};
  std::set<std::string> devices;
  bool differs = false;
  for (const model::ProcessId process : processes) {
    Script script = with_recorded_headers(model, experiment::make_script(model, process));
    if (script.ending != Script::Ending::hang) script = settled(std::move(script));
    experiment::PlaySettings settings = settings_for(model, script, arguments.get("--device"));
    settings.hang_limit = checked_hang_limit;
    if (arguments.has("--timeout"))
      settings.hang_limit = settings.step_limit = text::parse_duration(arguments.get("--timeout"));
    const std::string device = name_of_device(settings.target);
    devices.insert(device);

    StatusLine status;
    status.show("checking a replay on " + device);
    const experiment::Trial trial = check_replay(model, process, script, settings, checks);
    report::Page page(stderr);
    const bool compares = arguments.has("--device") || device != settings.target.recorded_device;
    if (compares)
      page.heading(fmt::format("On {}, against the recording on {}", device,
                               settings.target.recorded_device));
    differs |= write_first_failure(page, model, script, trial);
    status.show("comparing results");
    if (compares) differs |= write_result_differences(page, model, script, settings, device);
    status.show("");
    const bool has_text = page.lines();
    page.print();
    if (has_text) fputc('\n', stderr);
  }
  return {check_notes(model, checks, text::join_and({devices.begin(), devices.end()})), differs};
}

void copy_trace(const std::string& from, const collect::TraceFile& to) {
  const os::File source = os::File::open(from.c_str(), os::File::Mode::read);
  if (!source) os::fail("cannot read " + from);
  std::vector<char> buffer(size_t{1} << 20);
  while (const size_t size = source.read(buffer))
    if (!to.file().write({buffer.data(), size})) os::fail("cannot write the trace to " + to.path());
}

}  // namespace

int check_trace(const Arguments& arguments, uint32_t checks) {
  const std::string input = arguments.get("TRACE");
  std::string name = os::name_of(input), path = arguments.get("--output");
  if (name.ends_with(".clwhy")) name.resize(name.rfind('.'));
  if (os::is_same_file(input, path))
    throw text::BadInput(fmt::format("{} is the input: name another file to write", path));
  CheckedTrace checked;
  {
    collect::TraceFile output(path, name + ".checked", {name});
    try {
      checked = replay_with_checks(arguments, checks);
      copy_trace(input, output);
    } catch (...) {
      output.discard();
      throw;
    }
    if (const std::string notice = output.replace_old(); !notice.empty()) report::say(notice);
    path = output.path();
  }
  if (os::is_regular_file(path)) trace::append_notes(path, checked.notes);
  const model::Model model = os::is_regular_file(path)
                                 ? load_trace(path, {}, Incomplete::in_page)
                                 : model::load(input, {.notes = checked.notes});
  const diagnose::Diagnosis diagnosis = diagnose_and_suppress(model);
  report::Page page(stderr);
  report::write_brief_summary(page, model, diagnosis);
  page.print();
  return checked.differs || std::ranges::count(diagnosis.findings, diagnose::Severity::error,
                                               &diagnose::Finding::severity)
             ? mismatch
             : success;
}

}  // namespace clwhy::cli
