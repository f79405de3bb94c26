#include <algorithm>

#include "cli/command.hpp"
#include "cli/html_report.hpp"
#include "cli/status_line.hpp"
#include "cli/summary.hpp"
#include "cli/whole_trace.hpp"
#include "report/json.hpp"
#include "report/ranks.hpp"
#include "report/summary.hpp"
#include "text/units.hpp"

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

int run_job_report(const Arguments& arguments) {
  const std::vector<std::string>& paths = arguments.all("TRACE");
  const report::LoadTrace load = [](const std::string& path) { return load_whole(path); };
  const report::JobReport merged = [&] {
    StatusLine status;
    return report::read_job(paths, load, [&](size_t done) {
      status.show("Read " + std::to_string(done) + " of " + std::to_string(paths.size()) +
                  " traces");
    });
  }();
  if (arguments.has("--html")) {
    write_html_report(arguments, &merged);
  } else if (arguments.has("--json")) {
    fputs(report::job_json_text(merged, load).c_str(), stdout);
  } else {
    report::Page page(stdout);
    report::write_job(page, merged);
    page.print();
  }
  if (!merged.unreadable.empty()) throw text::BadInput(merged.unreadable[0]);
  std::vector<diagnose::Finding> findings;
  for (const diagnose::MergedFinding& finding : merged.job.findings)
    findings.push_back(finding.placed.finding);
  return trips_threshold(arguments, findings) ? mismatch : success;
}

int run_report(const Arguments& arguments) {
  const bool html = wants_html(arguments);
  if (arguments.all("TRACE").size() > 1) return run_job_report(arguments);
  if (html) return trips_threshold(arguments, write_html_report(arguments)) ? mismatch : success;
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
  return {"report",
          "Print a trace's findings, with tables of its kernels and calls",
          "",
          {{"TRACE", "", "A trace from `clwhy run`, or those of a job's ranks, to be merged", true},
           {"--json", "", "Print JSON instead"},
           {"--html", "FILE", "Write one web page instead, with a timeline; it needs no network"},
           {"--tuning", "FILE", "Add what `clwhy tune --json` printed to the page; may be repeated",
            true},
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
