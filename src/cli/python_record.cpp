// clwhy python-record: `run` or `check` for the Python package, which shows the findings itself.
#include <fmt/core.h>

#include "cli/check.hpp"
#include "cli/run.hpp"
#include "cli/summary.hpp"
#include "cli/whole_trace.hpp"
#include "diagnose/rules/wrong/inquiry.hpp"
#include "os/paths.hpp"
#include "report/findings.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

// As the summary of `run` would. Only a crash is printed, since nobody is left to ask for it.
void annotate_for_python(const std::string& trace, bool prints_crash) {
  model::Loader loader = open_whole(trace, {.annotate = true});
  const diagnose::Analysis analysis = analyse_trace(loader, Incomplete::in_page);
  const std::vector<diagnose::Finding>& findings = analysis.diagnosis.findings;
  report::Page page(stderr);
  for (size_t i = 0; i < findings.size() && prints_crash; i++)
    if (findings[i].rule == diagnose::wrong::crash.id) {
      page.line({});
      report::write_finding(page, analysis.model, findings[i], i + 1);
      page.line({{"Next: ", report::Style::dim}, {"clwhy report " + text::shell_word(trace)}});
    }
  page.print();
}

int record_for_python(const Arguments& arguments) {
  collect::RunOptions options;
  if (arguments.has("--check")) require_helper("Checking kernels");
  if (arguments.has("--check"))
    prepare_check(arguments, options);
  else
    apply_recording_options(arguments, options);
  const RunOutcome outcome = record_and_summarize(options, Summary::left_out);
  if (arguments.has("--temporary")) {
    os::remove_file(outcome.trace.c_str());
    os::remove_file(os::folder_of(outcome.trace).c_str());
  } else if (os::is_regular_file(outcome.trace)) {
    try {
      annotate_for_python(outcome.trace, !arguments.has("--silent"));
    } catch (const std::exception& error) {  // the exit status stays the program's
      report::say(fmt::format("clwhy: {}", error.what()));
    }
  }
  return outcome.status;
}

}  // namespace

Command check_command();

Command python_record_command() {
  Command command{.name = "python-record",
                  .summary = "Record for the Python package",
                  .options = check_command().options,
                  .run = record_for_python,
                  .takes_program = true};
  command.options.insert(
      command.options.end(),
      {{"--check", "", "Check the kernels"},
       {"--silent", "", "Do not even explain a crash"},
       {"--temporary", "", "Remove the trace at the end, and its folder if that is empty"}});
  return command;
}

}  // namespace clwhy::cli
