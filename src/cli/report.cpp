#include <algorithm>

#include "cli/command.hpp"
#include "cli/html_report.hpp"
#include "cli/summary.hpp"
#include "report/json.hpp"
#include "report/summary.hpp"

namespace clwhy::cli {
namespace {

bool trips_threshold(const Arguments& arguments, const std::vector<diagnose::Finding>& findings) {
  if (!arguments.has("--fail-on")) return false;
  const auto threshold = arguments.get("--fail-on") == "error" ? diagnose::Severity::error
                                                               : diagnose::Severity::warning;
  return std::any_of(findings.begin(), findings.end(), [&](const diagnose::Finding& finding) {
    return finding.severity >= threshold;
  });
}

int run_report(const Arguments& arguments) {
  if (wants_html(arguments))
    return trips_threshold(arguments, write_html_report(arguments)) ? mismatch : success;
  const model::Model model = load_trace(arguments.get("TRACE"));
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(model);
  if (arguments.has("--json")) {
    fputs(report::report_json_text(model, diagnosis).c_str(), stdout);
  } else {
    report::Page page(stdout);
    report::write_full_summary(page, model, diagnosis);
    page.print();
  }
  return trips_threshold(arguments, diagnosis.findings) ? mismatch : success;
}

}  // namespace

Command report_command() {
  return {
      "report",
      "Print a trace's findings, with tables of its kernels and calls",
      "",
      {{"TRACE", "", "A trace from `clwhy run`"},
       {"--json", "", "Print JSON instead"},
       {"--html", "FILE", "Write one web page instead, with a timeline; it needs no network"},
       {"--tuning", "FILE", "Add what `clwhy tune --json` printed to the page; may be repeated"},
       {"--max-spans", "N", "Past N calls and commands (1200000), the page merges short ones"},
       {.names = "--fail-on",
        .value = "SEVERITY",
        .help = "Exit 1 if there is a finding of this severity or worse",
        .choices = {"warning", "error"}}},
      {"clwhy report app.clwhy", "clwhy report app.clwhy --html app.html",
       "clwhy report app.clwhy --json --fail-on error"},
      run_report};
}

}  // namespace clwhy::cli
