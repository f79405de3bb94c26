#include "cli/html_report.hpp"

#include <fmt/core.h>

#include <charconv>

#include "cli/summary.hpp"
#include "report/html/html.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

uint64_t parse_span_limit(const std::string& typed) {
  const std::string_view digits = text::trim(typed);
  uint64_t limit = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), limit);
  if (error != std::errc() || end != digits.end() || limit < 1000)
    throw text::BadInput(
        fmt::format("--max-spans takes a number in digits alone, from 1000, not `{}`", typed));
  return limit;
}

}  // namespace

bool wants_html(const Arguments& arguments) {
  if (arguments.has("--html") && arguments.has("--json"))
    throw text::BadInput("choose one of --html and --json");
  for (const std::string_view option : {"--tuning", "--max-spans"})
    if (arguments.has(option) && !arguments.has("--html"))
      throw text::BadInput(fmt::format("{} goes with --html FILE", option));
  return arguments.has("--html");
}

std::vector<diagnose::Finding> write_html_report(const Arguments& arguments,
                                                 const report::JobReport* job) {
  report::HtmlOptions options{.tuning_paths = arguments.all("--tuning"), .job = job};
  if (arguments.has("--max-spans"))
    options.span_limit = parse_span_limit(arguments.get("--max-spans"));
  report::OutputFile file(arguments.get("--html"));
  const std::string trace =
      job ? job->job.ranks[report::rank_to_draw(job->job)].path : arguments.get("TRACE");
  const model::Model model = load_trace(trace, report::html_load_options());
  warn_if_incomplete(model);
  diagnose::Diagnosis diagnosis = diagnose::diagnose(model);
  const bool full = report::write_html(model, diagnosis, options, file);
  file.commit();
  if (file.path() != "-")
    fmt::print(stderr, "Wrote {}: open it in a browser\n", text::printable(file.path()));
  if (job)
    fmt::print(stderr, "It compares {}, and has the timeline of {}.\n",
               text::count(job->job.ranks.size(), "rank"), text::printable(trace));
  if (!full)
    fmt::print(stderr,
               "The run has more than {} spans, so the timeline merges short ones, except around "
               "findings; --max-spans raises the limit.\n",
               text::count(options.span_limit));
  return std::move(diagnosis.findings);
}

}  // namespace clwhy::cli
