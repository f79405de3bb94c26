// clwhy repro
#include <fmt/core.h>

#include "cli/check.hpp"
#include "cli/part.hpp"
#include "cli/status_line.hpp"
#include "cli/summary.hpp"
#include "cli/suppressions.hpp"
#include "diagnose/diagnosis.hpp"
#include "experiment/engine/driver.hpp"
#include "experiment/script/from_model.hpp"
#include "report/page.hpp"
#include "repro/archive.hpp"
#include "text/units.hpp"

namespace clwhy::cli {
namespace {

using ReproCheck = repro::Reduction::Check;

std::string repro_output_path(const Arguments& arguments) {
  std::string path = arguments.get("--output", "repro.zip");
  for (int number = 2; !arguments.has("--output") && os::exists(path); number++)
    path = fmt::format("repro-{}.zip", number);
  return path;
}

void print_repro_summary(const std::string& path, const repro::Reproducer& reproducer) {
  const repro::Reduction& reduction = reproducer.reduction;
  report::Page page(stdout);
  page.heading(fmt::format("Wrote {}: {} of the {}'s {}", path,
                           text::count(reduction.script.count(experiment::Step::Op::call)),
                           reproducer.model.run.is_part() ? "part" : "run",
                           text::count(reproducer.model.calls.size(), "call")));
  page.paragraph(
      repro::describe_check(reproducer), "",
      reduction.check == ReproCheck::passed ? report::Style::green : report::Style::yellow);
  if (reduction.check == ReproCheck::no_device)
    page.paragraph(text::capitalized(reduction.detail) +
                   ". To shrink and check it, run this command on "
                   "the recording machine, or name another device with --device.");
  if (reduction.check == ReproCheck::not_tried && !reproducer.options.no_source &&
      !reproducer.options.no_data && reproducer.goal.scope == repro::Goal::Scope::run)
    page.paragraph("--check replays it first; --finding and --kernel make it small.");
  if (!reduction.lost_rules.empty())
    page.paragraph("With --finding, it keeps what that finding needs.");
  if (reduction.replays)
    page.paragraph(fmt::format(
        "It took {} on {}.{}", text::count(reduction.replays, "replay"), reduction.detail,
        reduction.out_of_time ? " A larger --budget may shrink it further." : ""));
  for (const std::string& clause : repro::shortcomings(reproducer))
    page.paragraph(text::capitalized(clause) + ".");
  page.blank();
  page.line({{"The zip reveals"}});
  for (const std::string& clause : repro::revealed(reproducer)) page.paragraph(clause, "  ");
  std::set<std::string> headers;
  for (const repro::File& file : reproducer.program.files)
    if (file.is_header())
      headers.insert(file.path.substr(file.path.find('/', file.path.find('/') + 1)));
  for (const std::string& header : headers) page.line({{"    " + header}});
  page.blank();
  page.line({{fmt::format("Try it: unzip {} -d repro && cmake -S repro -B repro/build && cmake "
                          "--build repro/build && {}repro/build/repro",
                          text::shell_word(path), reproducer.goal.checks ? "clwhy check -- " : ""),
              report::Style::dim}});
  page.print();
}

// A plain copy of the run is not replayed unasked. What was cut or changed must be.
bool wants_check(const Arguments& arguments) {
  if (arguments.has("--check") && arguments.has("--no-check"))
    throw text::BadInput("give --check or --no-check, not both");
  for (const char* key :
       {"--check", "--device", "--finding", "--kernel", "--no-data", "--no-source"})
    if (arguments.has(key)) return !arguments.has("--no-check");
  return false;
}

int run_repro(const Arguments& arguments) {
  if (arguments.has("--finding") && arguments.has("--kernel"))
    throw text::BadInput("give --finding or --kernel, not both");
  repro::ReduceOptions options{arguments.has("--no-data"), arguments.has("--no-source"),
                               wants_check(arguments), arguments.get("--device")};
  if (arguments.has("--budget")) options.budget = text::parse_duration(arguments.get("--budget"));
  const std::string path = repro_output_path(arguments);
  const auto file = open_output(arguments, path);  // now, and not after minutes of shrinking
  if (file->temporary_path().empty())
    throw text::BadInput(fmt::format("cannot write {}: it is no ordinary file", path));
  Replayable run;
  if (arguments.has("--finding")) {
    run = load_for_finding(arguments, Incomplete::say_so);
  } else {
    run.model =
        load_trace(arguments.get("TRACE"), with_part(arguments, experiment::script_load_options()));
    run.findings = diagnose_and_suppress(run.model).findings;
  }
  const model::Model& model = run.model;
  repro::Goal goal =
      arguments.has("--finding")  ? repro::goal_of_finding(model, run.findings[run.chosen])
      : arguments.has("--kernel") ? repro::goal_of_kernel(model, arguments.get("--kernel"))
                                  : repro::goal_of_run(model, run.findings);
  if (goal.checks && options.check) switch_checks_on(goal.checks);

  StatusLine status;
  options.progress = [&](const std::string& line) {
    status.show(line);
    if (!os::is_terminal(stderr)) report::say(line);
  };
  const repro::Reduction reduction = repro::reduce(model, goal, options);
  status.show("");
  const experiment::Script& script = reduction.script;
  const repro::Labels labels = repro::make_labels(model, script, goal, options.no_source);
  const repro::Reproducer reproducer{
      model, goal, options, reduction,
      repro::write_c_program(script, labels, goal,
                             script.device ? model.device(script.device).name : "")};
  repro::write_archive(reproducer, [&](std::string_view piece) { file->write(piece); });
  file->commit();
  print_repro_summary(path, reproducer);
  return reduction.check == ReproCheck::failed ? mismatch : success;
}

}  // namespace

Command repro_command() {
  return with_part_options(
      {"repro",
       "Write a small C program that reproduces a run or a finding, as a zip for a vendor",
       "The zip builds with plain CMake, needs nothing of clwhy, and exits 0 when it behaves as "
       "recorded. With any option but -o, clwhy replays it to shrink "
       "and check it, which runs the kernels in the trace; --no-check runs nothing. Without the "
       "recorded device it is still sliced, and marked as unverified. The exit status is 1 if "
       "the check fails.",
       {{"TRACE", "", "A trace from `clwhy run`, best with --capture"},
        {"-o,--output", "FILE", "The zip to write (default: repro.zip, or the next free number)"},
        {"--finding", "N", "Only what this finding needs: its number in the report, or its rule"},
        {"--kernel", "NAME", "Only one launch of this kernel, and what made its inputs"},
        {"--no-data", "", "Leave out buffer contents, and scalar values that are not needed"},
        {"--no-source", "",
         "Use stand-in kernels, and leave out names, paths, options and arguments"},
        {"--device", "DEVICE", experiment::device_option_help},
        {"--budget", "TIME", "Stop shrinking after this long (default 60s)"},
        {"--check", "", "Replay it also where nothing is cut or left out"},
        {"--no-check", "", "Slice from the trace alone, and run nothing"}},
       {"clwhy repro app.clwhy -o stall.zip --finding 1",
        "clwhy repro app.clwhy -o stall.zip --finding 1 --no-source --no-data"},
       run_repro});
}

}  // namespace clwhy::cli
