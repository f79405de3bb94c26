#include "report/diff.hpp"

#include "cli/command.hpp"
#include "cli/summary.hpp"
#include "cli/suppressions.hpp"
#include "text/units.hpp"

namespace clwhy::cli {
namespace {

report::DiffSide side_of(const std::string& path, Incomplete incomplete) {
  if (trace::Frames(path).beginning())
    throw text::BadInput(
        "diff compares whole runs, and --keep-last has dropped the first calls of " + path);
  const model::Model model = load_trace(path, {}, incomplete);
  return report::diff_side(model, diagnose_and_suppress(model));
}

int run_diff(const Arguments& arguments) {
  std::optional<double> threshold;
  if (arguments.has("--fail-above")) threshold = text::parse_percent(arguments.get("--fail-above"));
  const Incomplete incomplete = arguments.has("--json") ? Incomplete::say_so : Incomplete::in_page;
  report::DiffSide before = side_of(arguments.get("BEFORE"), incomplete);
  report::DiffSide after = side_of(arguments.get("AFTER"), incomplete);
  const report::Diff diff = report::make_diff(std::move(before), std::move(after), threshold);
  if (arguments.has("--json")) {
    fputs(report::diff_json_text(diff).c_str(), stdout);
  } else {
    report::Page page(stdout);
    report::write_diff(page, diff);
    page.print();
  }
  return threshold ? gate_status("--fail-above", !diff.regressions.empty(), diff.conclusive())
                   : success;
}

}  // namespace

Command diff_command() {
  return {"diff",
          "Compare two runs, and tell what changed from what is noise",
          "Compares each kernel, call and part of the run's time, and lists the findings that came "
          "and went and the differences between the two systems.",
          {{"BEFORE", "", "The trace to compare with"},
           {"AFTER", "", "The trace of the changed program"},
           {"--fail-above", "PERCENT",
            "Exit 1 if a kernel or the whole run is slower by more than this, beyond noise, if "
            "the program now fails, or if a trace is incomplete"},
           {"--json", "", "Print JSON instead"}},
          {"clwhy diff before.clwhy after.clwhy",
           "clwhy diff main.clwhy branch.clwhy --fail-above 10%"},
          run_diff};
}

}  // namespace clwhy::cli
