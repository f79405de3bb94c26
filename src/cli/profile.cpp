// clwhy profile
#include "profile/profile.hpp"

#include <fmt/core.h>

#include "cli/check.hpp"
#include "cli/option_values.hpp"
#include "cli/run.hpp"
#include "cli/status_line.hpp"
#include "cli/summary.hpp"
#include "cli/suppressions.hpp"
#include "experiment/script/from_model.hpp"
#include "os/paths.hpp"
#include "report/html/html.hpp"
#include "report/profile/profile_json.hpp"
#include "report/profile/profile_text.hpp"
#include "report/summary.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

void write_next_steps(report::Page& page, const model::Model& model,
                      const diagnose::Diagnosis& diagnosis,
                      const std::vector<profile::Profile>& profiles) {
  constexpr double most_of_a_run = 0.3;
  const std::string trace = text::shell_word(model.run.path);
  model::Duration in_kernels{};
  for (const diagnose::KernelStatistics& kernel : diagnosis.statistics.kernels)
    in_kernels += kernel.estimated_total;
  const model::Duration wall = model.run.wall();
  page.blank();
  if (const size_t others = diagnosis.statistics.kernels.size() -
                            std::min(profiles.size(), diagnosis.statistics.kernels.size()))
    page.paragraph(
        fmt::format("Not looked at: {}; --kernel names one.", text::count(others, "other kernel")),
        "", report::Style::dim);
  if (in_kernels.count() && in_kernels < diagnose::scaled(wall, most_of_a_run))
    page.paragraph(
        fmt::format("All kernels ran for {} of the program's {}; `clwhy report {}` has the rest.",
                    text::duration(in_kernels), text::duration(wall), trace),
        "", report::Style::dim);
  if (const auto errors = std::ranges::count(diagnosis.findings, diagnose::Severity::error,
                                             &diagnose::Finding::severity))
    page.paragraph(
        fmt::format("The run had {}: see `clwhy report {}`.", text::count(errors, "error"), trace),
        "", report::Style::yellow);
  page.line({{"Next: ", report::Style::dim},
             {fmt::format("clwhy tune {} {}", trace, text::shell_word(profiles[0].kernel))}});
  page.line({{fmt::format("      clwhy profile {} --html profile.html", trace)}});
  for (const profile::Profile& profile : profiles)
    if (!profile.findings.empty())
      return page.line({{fmt::format("      clwhy explain {}", profile.findings[0].rule)}});
}

// Returns whether any kernel could be profiled.
bool profile_trace(const Arguments& arguments, const std::string& path, profile::Request request,
                   report::OutputFile* web_page, FILE* stream) {
  model::LoadOptions options = experiment::script_load_options();
  options.annotate = !arguments.values.contains("TRACE");  // as the summary of `run` would have
  const model::Model model = load_trace(path, options);
  const diagnose::Diagnosis diagnosis = diagnose_and_suppress(model);
  if (!diagnosis.statistics.launches && request.kernels.empty()) {
    report::Page page(stderr);
    report::write_brief_summary(page, model, diagnosis);
    page.blank();
    page.paragraph("No kernel ran, so there is nothing to profile.", "", report::Style::yellow);
    page.print();
    return false;
  }
  const std::vector<profile::Profile> profiles = [&] {
    StatusLine status;
    return profile::profile_run(model, diagnosis, request,
                                [&](const std::string& step) { status.show(step); });
  }();
  if (web_page) {
    report::write_html(model, diagnosis, {.profiles = profiles}, *web_page);
    web_page->commit();
    if (web_page->path() != "-")
      report::say(fmt::format("Wrote {}: open it in a browser", web_page->path()));
  } else if (arguments.has("--json")) {
    fputs(report::profile_json_text(model, profiles).c_str(), stdout);
  } else {
    report::Page page(stream);
    for (const profile::Profile& profile : profiles) report::write_profile(page, model, profile);
    write_next_steps(page, model, diagnosis, profiles);
    page.print();
  }
  return std::ranges::any_of(profiles,
                             [](const profile::Profile& it) { return it.obstacle.empty(); });
}

int run_profile(const Arguments& arguments) {
  require_helper("`profile`", "profile");
  if (arguments.has("--html") && arguments.has("--json"))
    throw text::BadInput("choose one of --html and --json");
  profile::Request request{arguments.get("--device"), listed_words(arguments.all("--kernel")),
                           launch_option(arguments), arguments.has("--remeasure"), suppressions()};
  const bool has_trace = arguments.values.contains("TRACE");
  if (has_trace) {
    refuse_recording_options(arguments);
    const std::vector<std::string>& words = arguments.all("TRACE");
    request.kernels.insert(request.kernels.end(), words.begin() + 1, words.end());
  }
  if (request.launch && request.kernels.size() != 1)
    throw text::BadInput("--launch counts one kernel's launches, so name that kernel");
  const std::unique_ptr<report::OutputFile> web_page =
      arguments.has("--html") ? open_output(arguments, arguments.get("--html")) : nullptr;
  if (has_trace)
    return profile_trace(arguments, arguments.all("TRACE")[0], request, web_page.get(), stdout)
               ? success
               : bad_input;

  collect::RunOptions options;
  options.settings.capture = true;
  apply_recording_options(arguments, options);
  switch_binary_caches_off();
  const RunOutcome outcome = record_and_summarize(options, Summary::left_out);
  if (!os::is_regular_file(outcome.trace)) return outcome.status ? outcome.status : bad_input;
  fputc('\n', stderr);
  const bool profiled = profile_trace(arguments, outcome.trace, request, web_page.get(), stderr);
  return outcome.status || profiled ? outcome.status : bad_input;
}

}  // namespace

Command profile_command() {
  Command command{
      .name = "profile",
      .summary = "Say where a kernel's time goes, line by line, and what would make it faster",
      .description =
          "Takes the kernels that hold most of the device's time, and runs one launch of each "
          "again "
          "with its real inputs. It counts what each line does, looks at the addresses and "
          "branches, "
          "and tries each piece of advice on the device before it gives it. Given a program, it "
          "records that first, prints on stderr, and exits as the program did. Given a trace and "
          "perhaps kernels' names, it runs the code in that: use it only on traces that you trust.",
      .options =
          {{.names = "--kernel", .value = "NAME", .help = "Profile this kernel", .repeats = true},
           {"--launch", "N", "The kernel's Nth launch (default: the first of typical length)"},
           {"--device", "D", experiment::device_option_help},
           {"--remeasure", "", "Measure the device's ceilings again, though they are cached"},
           {"--json", "", "Print JSON instead"},
           {"--html", "FILE", "Write a page with the whole annotated source instead"}},
      .examples = {"clwhy profile -- ./app input.png", "clwhy profile app.clwhy blur",
                   "clwhy profile app.clwhy --html profile.html"},
      .run = run_profile,
      .takes_program = true,
      .or_trace = true,
      .then_names = true};
  add_recording_options(command, {"--capture", "--delay"});
  return command;
}

}  // namespace clwhy::cli
