// What `clwhy tune` prints of the variant that won.
#include <fmt/core.h>

#include <algorithm>

#include "cli/tuning_output.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

using report::Page;
using report::Style;

std::string factor_text(double factor) {
  return fmt::format("{:.{}f}×", factor, factor < 2 ? 2 : 1);
}

std::string headline(const tune::Trials& trials) {
  const double error = trials.winner->largest_error;
  return fmt::format(
      "{} faster: {} in place of {}, with {}.", factor_text(trials.speedup),
      text::duration(trials.best), text::duration(trials.baseline),
      error > 0 ? fmt::format("output that differs by {:.1e} at most", error) : "the same output");
}

void write_stages(Page& page, const tune::Trials& trials) {
  std::vector<std::vector<std::string>> rows{{"Step", "Time", "Gain"},
                                             {"as launched", text::duration(trials.baseline), ""}};
  model::Duration before = trials.baseline;
  for (const tune::Stage& stage : trials.winner->stages) {
    rows.push_back({stage.description, stage.time ? text::duration(*stage.time) : "not timed",
                    stage.time ? factor_text(gain_between(before, *stage.time)) : ""});
    before = stage.time.value_or(before);
  }
  page.blank();
  page.table("lrr", rows);
  page.paragraph(trials.sizes_speedup > 1 ? fmt::format("Sizes and macros alone gain {}.",
                                                        factor_text(trials.sizes_speedup))
                                          : "No size or macro that was tried gains by itself.",
                 "  ", Style::dim);
}

void write_whole_run(Page& page, const experiment::Subject& subject, const tune::Tuning& tuning) {
  const tune::Reach& reach = tuning.trials->winner->reach;
  const auto saved = reach.saved(tuning.trials->speedup);
  if (!saved || tuning.device != subject.recorded_target.recorded_device) return;
  page.paragraph(fmt::format(
      "{} took {} of the {} run. At this gain, the run would be up to {} shorter (an estimate).",
      reach.launches < subject.launches
          ? fmt::format("The {} of {} that this is for", text::count(reach.launches),
                        text::count(subject.launches, "launch"))
          : "Its " + text::count(reach.launches, "launch"),
      text::duration(*reach.time), text::duration(reach.run), text::duration(*saved)));
}

std::string conditions_text(const tune::Winner& winner) {
  return winner.conditions.empty()
             ? ""
             : fmt::format("It is valid as long as {}.", text::join(winner.conditions, "; "));
}

std::string proof_text(const tune::Tuning& tuning) {
  const tune::Winner& winner = *tuning.trials->winner;
  std::vector<std::string> where{tuning.recorded_inputs ? "on the recorded inputs"
                                                        : "on made-up inputs"};
  if (winner.matches_perturbed) where.emplace_back("on perturbed ones");
  for (const uint64_t number : winner.other_launches)
    where.push_back("in launch " + text::count(number));
  return fmt::format(
      "Its output matched {}.{}", text::join_and(where),
      winner.passes_check ? " `clwhy check` found no access out of bounds and no race." : "");
}

void write_diff(Page& page, const std::string& diff) {
  page.blank();
  for (const std::string& line : text::split(diff, '\n')) {
    std::string shown;
    for (const char c : line) shown += c == '\t' ? "    " : c == '\r' ? "" : std::string(1, c);
    page.line({{shown, line.starts_with('+')   ? Style::green
                       : line.starts_with('-') ? Style::red
                                               : Style::plain}});
  }
}

}  // namespace

double gain_between(model::Duration before, model::Duration after) {
  return static_cast<double>(before.count()) /
         static_cast<double>(std::max<int64_t>(after.count(), 1));
}

bool is_rewritten(const tune::Winner& winner) {
  return std::ranges::any_of(winner.stages,
                             [](const tune::Stage& it) { return !it.rewrite.empty(); });
}

void write_winner(Page& page, const experiment::Subject& subject, const tune::Tuning& tuning,
                  const TuningFiles& files) {
  const tune::Trials& trials = *tuning.trials;
  const tune::Winner& winner = *trials.winner;
  page.blank();
  page.paragraph(headline(trials), "", Style::bold);
  write_whole_run(page, subject, tuning);
  if (is_rewritten(winner)) write_stages(page, trials);
  page.heading("What to change");
  for (const std::string& step : winner.change) page.paragraph(step, "  ", Style::green);
  if (!winner.conditions.empty()) page.paragraph(conditions_text(winner), "  ");
  page.paragraph(proof_text(tuning), "  ");
  if (is_rewritten(winner) && files.patch.empty()) write_diff(page, winner.patch.diff);
  page.blank();
  if (!files.patch.empty() && winner.patch.is_of_a_file)
    page.paragraph(fmt::format(
        "To change the kernel:\n  patch {}-p1 < {}",
        winner.patch.folder.empty() ? "" : "-d " + text::shell_word(winner.patch.folder) + " ",
        text::shell_word(files.patch)));
  else if (!files.patch.empty() && !winner.patch.diff.empty())
    page.paragraph(
        fmt::format("No file was found that holds this kernel, so {} is against the text that the "
                    "program gave the driver.",
                    files.patch));
  if (winner.tuned && !files.json.empty())
    page.paragraph(fmt::format(
        "To try it first, with the program as it is:\n  clwhy run --apply {} -- PROGRAM",
        text::shell_word(files.json)));
  else if (winner.tuned)
    page.paragraph(
        "With -o FILE, `clwhy run --apply FILE` tries the result in the program as it is.", "",
        Style::dim);
}

std::string patch_file_text(const experiment::Subject& subject, const tune::Tuning& tuning) {
  if (!tuning.trials || !tuning.trials->winner) return "";
  const tune::Winner& winner = *tuning.trials->winner;
  std::vector<std::string> parts{
      fmt::format("`{}` on {} is {}", subject.kernel, tuning.device, headline(*tuning.trials))};
  for (const tune::Stage& stage : winner.stages)
    parts.push_back("* " + text::capitalized(stage.description));
  for (const std::string& step : winner.change)
    if (!step.starts_with("Apply the patch")) parts.push_back(step);
  parts.push_back(conditions_text(winner));
  std::string text;
  for (const std::string& line : text::split(text::printable(text::join(parts, "\n")), '\n'))
    text += "# " + line + "\n";
  return text + winner.patch.diff;
}

}  // namespace clwhy::cli
