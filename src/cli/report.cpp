#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "cli/command.hpp"
#include "cli/part.hpp"
#include "cli/status_line.hpp"
#include "cli/summary.hpp"
#include "cli/suppressions.hpp"
#include "cli/whole_trace.hpp"
#include "report/html/html.hpp"
#include "report/json.hpp"
#include "report/sarif.hpp"
#include "report/summary.hpp"
#include "text/paths.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

report::Source source_option(const Arguments& arguments) {
  return arguments.has("--no-source") ? report::Source::left_out : report::Source::shown;
}

uint64_t parse_span_limit(const std::string& typed) {
  const std::string_view digits = text::trim(typed);
  uint64_t limit = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), limit);
  if (error != std::errc() || end != digits.end() || limit < 1000)
    throw text::BadInput(
        fmt::format("--max-spans takes a number in digits alone, from 1000, not `{}`", typed));
  return limit;
}

// Made before any trace is read, so that a mistake shows at once.
class WebPage {
 public:
  explicit WebPage(const Arguments& arguments)
      : options_{.tuning_paths = arguments.all("--tuning"), .source = source_option(arguments)} {
    if (arguments.has("--max-spans"))
      options_.span_limit = parse_span_limit(arguments.get("--max-spans"));
    file_ = open_output(arguments, arguments.get("--html"));
  }

  void write(const model::Model& model, const diagnose::Diagnosis& diagnosis,
             const report::JobReport* job = nullptr) {
    options_.job = job;
    const bool full = report::write_html(model, diagnosis, options_, *file_);
    file_->commit();
    if (file_->path() != "-")
      report::say(fmt::format("Wrote {}: open it in a browser", file_->path()));
    if (job)
      report::say(fmt::format("It compares {}, and has the timeline of {}.",
                              text::count(job->job.ranks.size(), "rank"), model.run.path));
    if (diagnosis.windows)
      report::say(
          "The run is long, so the page is an overview with the calls around each finding; --from "
          "and --to show any part in full.");
    else if (!full)
      report::say(fmt::format(
          "The run has more than {} spans, so the timeline merges short ones, except around "
          "findings; --max-spans raises the limit.",
          text::count(options_.span_limit)));
  }

 private:
  report::HtmlOptions options_;
  std::unique_ptr<report::OutputFile> file_;
};

// Written beside any other output, unless it takes the standard output.
class SarifLog {
 public:
  explicit SarifLog(const Arguments& arguments) {
    const std::string path = arguments.get("--sarif"), root = arguments.get("--source-root");
    if (!arguments.has("--sarif")) return;
    if (path == "-" && arguments.has("--json"))
      throw text::BadInput("--json takes the standard output, so --sarif needs a file");
    if (arguments.has("--html") &&
        text::uniform_path(path) == text::uniform_path(arguments.get("--html")))
      throw text::BadInput(fmt::format("{} is named for two formats", path));
    if (!root.empty() && !os::is_folder(root))
      throw text::BadInput(fmt::format("--source-root takes a folder, and {} is not one", root));
    root_ = root.empty() ? repository_root() : text::uniform_path(os::real_path(root));
    file_ = open_output(arguments, path);
  }

  bool takes_stdout() const { return file_ && file_->path() == "-"; }

  void write(const std::function<std::string()>& json_report) {
    if (!file_) return;
    file_->write(report::sarif_text(json_report(), root_, CLWHY_VERSION));
    file_->commit();
    if (!takes_stdout()) report::say("Wrote " + file_->path());
  }

 private:
  std::string root_;
  std::unique_ptr<report::OutputFile> file_;
};

int report_status(const Arguments& arguments, const std::vector<diagnose::Finding>& findings,
                  bool complete) {
  if (!arguments.has("--fail-on")) return success;
  const auto threshold = arguments.get("--fail-on") == "error" ? diagnose::Severity::error
                                                               : diagnose::Severity::warning;
  const auto trips = [&](const diagnose::Finding& finding) {
    return finding.severity >= threshold;
  };
  return gate_status("--fail-on", std::ranges::any_of(findings, trips), complete);
}

diagnose::Analysis analyse_to_report(const Arguments& arguments, const std::string& path,
                                     Incomplete incomplete) {
  const bool html = arguments.has("--html");
  model::Loader loader = open_whole(
      path, with_part(arguments, html ? report::html_load_options() : model::LoadOptions()));
  return analyse_trace(loader, incomplete, source_option(arguments), {.has_overview = html});
}

int report_job(const Arguments& arguments, std::optional<WebPage>& web_page, SarifLog& sarif) {
  const std::vector<std::string>& paths = arguments.all("TRACE");
  const model::LoadOptions part = with_part(arguments);
  const report::AnalyseTrace load = [&](const std::string& path) {
    model::Loader loader = open_whole(path, part);
    diagnose::Analysis analysis = report::analyse_for(source_option(arguments), loader);
    suppressions().apply(analysis);
    return analysis;
  };
  const report::JobReport merged = [&] {
    StatusLine status;
    return report::read_job(paths, load, source_option(arguments), [&](size_t done) {
      status.show(fmt::format("Read {} of {} traces", done, paths.size()));
    });
  }();
  const model::Run job{.missing = report::job_missing(merged)};
  const bool has_text = !web_page && !arguments.has("--json") && !sarif.takes_stdout();
  report::Page page(has_text ? stdout : stderr);
  if (web_page) {
    const diagnose::Analysis drawn = analyse_to_report(
        arguments, merged.job.ranks[report::rank_to_draw(merged.job)].path, Incomplete::in_page);
    web_page->write(drawn.model, drawn.diagnosis, &merged);
  } else if (arguments.has("--json")) {
    fputs(report::job_json_text(merged, load).c_str(), stdout);
  }
  if (has_text)
    report::write_job(page, merged);
  else
    report::write_missing(page, job);
  page.print();
  sarif.write([&] { return report::job_json_text(merged, load); });
  if (!merged.unreadable.empty()) throw text::BadInput(merged.unreadable[0]);
  std::vector<diagnose::Finding> findings;
  for (const diagnose::MergedFinding& finding : merged.job.findings)
    findings.push_back(finding.placed.finding);
  return report_status(arguments, findings, job.complete());
}

int run_report(const Arguments& arguments) {
  const bool html = arguments.has("--html"), json = arguments.has("--json");
  if (html && json) throw text::BadInput("choose one of --html and --json");
  for (const std::string_view option : {"--tuning", "--max-spans"})
    if (arguments.has(option) && !html)
      throw text::BadInput(fmt::format("{} goes with --html FILE", option));
  if (arguments.has("--source-root") && !arguments.has("--sarif"))
    throw text::BadInput("--source-root goes with --sarif FILE");
  SarifLog sarif(arguments);
  std::optional<WebPage> web_page;
  if (html) web_page.emplace(arguments);
  if (arguments.all("TRACE").size() > 1) return report_job(arguments, web_page, sarif);

  const diagnose::Analysis analysis = analyse_to_report(
      arguments, arguments.get("TRACE"),
      html || json || sarif.takes_stdout() ? Incomplete::say_so : Incomplete::in_page);
  const model::Model& model = analysis.model;
  const diagnose::Diagnosis& diagnosis = analysis.diagnosis;
  if (web_page) {
    web_page->write(model, diagnosis);
  } else if (json) {
    fputs(report::report_json_text(model, diagnosis).c_str(), stdout);
  } else if (!sarif.takes_stdout()) {
    report::Page page(stdout);
    report::write_full_summary(page, model, diagnosis);
    page.print();
  }
  sarif.write([&] { return report::report_json_text(model, diagnosis); });
  return report_status(arguments, diagnosis.findings, model.run.complete());
}

}  // namespace

Command report_command() {
  return with_part_options(
      {"report",
       "Print a trace's findings, with tables of its kernels and calls",
       "",
       {{"TRACE", "", "A trace from `clwhy run`, or those of a job's ranks, to be merged", true},
        {"--json", "", "Print JSON instead"},
        {"--html", "FILE", "Write one web page instead, with a timeline; it needs no network"},
        {"--sarif", "FILE",
         "Also write the findings as SARIF 2.1.0, for pull requests and editors"},
        {"--source-root", "DIR",
         "Where SARIF's paths start (default: the repository's root, or else here)"},
        {"--no-source", "",
         "Leave out kernel source, headers, build logs and build options, for sharing"},
        {"--tuning", "FILE", "Add what `clwhy tune --json` printed to the page; may be repeated",
         true},
        {"--max-spans", "N", "Past N calls and commands (1200000), the page merges short ones"},
        {.names = "--fail-on",
         .value = "SEVERITY",
         .help = "Exit 1 if there is a finding of this severity or worse, or a trace is incomplete",
         .choices = {"warning", "error"}}},
       {"clwhy report app.clwhy", "clwhy report app.clwhy --html app.html",
        "clwhy report app.clwhy --json --fail-on error",
        "clwhy report app.clwhy --sarif clwhy.sarif",
        "clwhy report app.clwhy --from 90s --to 91s --html part.html"},
       run_report});
}

}  // namespace clwhy::cli
