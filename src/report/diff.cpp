#include "report/diff.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/summary.hpp"
#include "report/system.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

using diagnose::ComparedRow;
using diagnose::Difference;
using diagnose::Verdict;

constexpr size_t most_diff_rows = 15;

std::string values_under(const DiffSide& side, const std::string& label) {
  std::vector<std::string> values;
  for (const auto& row : side.system)
    if (row.first == label) values.push_back(row.second);
  std::sort(values.begin(), values.end());
  return text::join(values, "; ");
}

std::vector<SystemChange> system_changes(const DiffSide& before, const DiffSide& after) {
  std::vector<SystemChange> changes;
  std::vector<std::string> seen;
  for (const DiffSide* side : {&before, &after})
    for (const auto& [label, value] : side->system) {
      if (std::count(seen.begin(), seen.end(), label)) continue;
      seen.push_back(label);
      SystemChange change{label, values_under(before, label), values_under(after, label)};
      if (change.before != change.after) changes.push_back(std::move(change));
    }
  return changes;
}

std::string change_text(const Difference& difference) {
  const std::optional<double> fraction = difference.fraction();
  if (!fraction) return "";
  if (*fraction >= 2) return fmt::format("{:.{}f}×", *fraction + 1, *fraction < 9 ? 1 : 0);
  return (*fraction >= 0 ? "+" : "") + text::percent(*fraction);
}

// To call a manifold change noise would claim more than is known.
std::string verdict_text(const Difference& difference) {
  if (difference.verdict != Verdict::same) return std::string(name_of(difference.verdict));
  const auto [least, most] = std::minmax(difference.before, difference.after);
  return most > least * 2 + std::chrono::milliseconds(2) ? "unclear" : "noise";
}

// Whether its figures are far below the time that it really took.
bool lacked_cores(const ComparedRow& row) {
  return row.before.lacked_cores * 10.0 > row.before.elapsed ||
         row.after.lacked_cores * 10.0 > row.after.elapsed;
}

std::vector<std::string> row_cells(const ComparedRow& row, bool conclusive) {
  const Difference& difference = row.difference;
  const auto time = [](const diagnose::Measure& measure, model::Duration value) {
    return measure.timed ? text::duration(value) : "-";
  };
  if (!conclusive)
    return {row.name,
            text::count(row.before.count) + " → " + text::count(row.after.count),
            time(row.before, row.before.elapsed),
            time(row.after, row.after.elapsed),
            "",
            "",
            "unknown"};
  const bool compared = row.before.timed && row.after.timed;
  return {row.name + (lacked_cores(row) ? " *" : ""),
          text::count(row.before.count) +
              (row.after.count == row.before.count ? "" : " → " + text::count(row.after.count)),
          time(row.before, difference.before),
          time(row.after, difference.after),
          change_text(difference),
          !compared               ? ""
          : difference.noise >= 1 ? ">100%"
                                  : text::percent(difference.noise),
          verdict_text(difference)};
}

void write_rows(Page& page, std::string_view noun, std::string_view counted,
                const std::vector<ComparedRow>& all, bool only_changes, bool conclusive = true) {
  std::vector<std::vector<std::string>> rows = {{text::capitalized(std::string(noun)),
                                                 std::string(counted), "Before", "After", "Change",
                                                 "Noise", ""}};
  size_t unlisted = 0;
  for (const ComparedRow& row : all) {
    if (only_changes && row.difference.verdict == Verdict::same &&
        row.before.count == row.after.count)
      continue;
    if (rows.size() > most_diff_rows)
      unlisted++;
    else
      rows.push_back(row_cells(row, conclusive));
  }
  if (unlisted) rows.push_back({fmt::format("and {} more", text::count(unlisted))});
  if (rows.size() == 1) return;
  page.blank();
  page.table("lrrrrrl", rows, "");
}

void write_lack_of_cores(Page& page, const std::vector<ComparedRow>& kernels) {
  std::vector<std::string> measured;
  for (const ComparedRow& row : std::span(kernels).first(std::min(kernels.size(), most_diff_rows)))
    if (lacked_cores(row))
      measured.push_back(fmt::format("`{}` {} → {}", row.name, text::duration(row.before.elapsed),
                                     text::duration(row.after.elapsed)));
  if (measured.empty()) return;
  page.paragraph(fmt::format("* It got fewer cores than it could use, as on a busy machine, so its "
                             "row estimates the times with all cores free. As measured: {}.",
                             text::join(measured, ", ")),
                 "", Style::dim);
}

void write_compared_parts(Page& page, const diagnose::Comparison& comparison) {
  std::vector<std::vector<std::string>> rows = {
      {"Where the time went", "Before", "After", "Change", ""}};
  const auto add = [&](std::string_view label, const Difference& difference) {
    rows.push_back({std::string(label), text::duration(difference.before),
                    text::duration(difference.after), change_text(difference),
                    verdict_text(difference)});
  };
  add("the whole run", comparison.wall);
  for (const auto& [part, difference] : comparison.parts)
    if (difference.verdict != Verdict::same ||
        200 * std::max(difference.before, difference.after) >
            std::max(comparison.wall.before, comparison.wall.after))
      add("  " + std::string(label_of(part)), difference);
  page.blank();
  page.table("lrrrl", rows, "");
}

void write_changed_findings(Page& page, std::string_view title, Style style,
                            const std::vector<diagnose::PlacedFinding>& findings) {
  if (findings.empty()) return;
  page.heading(title);
  for (const auto& placed : std::span(findings).first(std::min(findings.size(), most_diff_rows)))
    page.paragraph(fmt::format("{}: {}{}", placed.finding.rule, placed.finding.headline,
                               placed.site.empty() ? "" : " (" + placed.site + ")"),
                   "  ", style);
  if (findings.size() > most_diff_rows)
    page.paragraph(fmt::format("and {} more", findings.size() - most_diff_rows), "  ");
}

void write_diff_verdict(Page& page, const Diff& diff) {
  const std::string above = diff.threshold ? " above " + text::percent(*diff.threshold) : "";
  page.blank();
  if (!diff.regressions.empty())
    return page.paragraph(
        fmt::format("Regression{}: {}.", above, text::join(diff.regressions, "; ")), "",
        Style::red);
  if (!diff.conclusive())
    return page.paragraph(
        "No verdict: what an incomplete trace lacks would look like time saved. Record it again. "
        "These figures cover only what the traces hold.",
        "", Style::yellow);
  std::vector<std::string> news;
  for (const ComparedRow& kernel : diff.comparison.kernels)
    if (kernel.difference.verdict == Verdict::faster && news.size() < 3)
      news.push_back(fmt::format("`{}` takes {} less", kernel.name,
                                 text::percent(-kernel.difference.fraction().value_or(0))));
  const Difference& wall = diff.comparison.wall;
  if (wall.verdict == Verdict::faster) {
    constexpr double nearly_all = 0.9;
    const model::Duration saved = wall.before - wall.after, sure = -diff.comparison.explained;
    news.push_back(fmt::format("the run takes {} less", text::duration(saved)));
    if (sure < nearly_all * saved)
      news.back() += fmt::format(" ({} of that beyond noise)", text::duration(sure));
  }
  for (const auto& [findings, state] :
       {std::pair(&diff.comparison.went, "gone"), std::pair(&diff.comparison.came, "new")})
    if (!findings->empty())
      news.push_back(fmt::format("{} {} {}", text::count(findings->size(), "finding"),
                                 findings->size() > 1 ? "are" : "is", state));
  page.paragraph(
      fmt::format("No regression{}{}{}.", above, news.empty() ? "" : "; ", text::join_and(news)),
      "", Style::green);
}

}  // namespace

DiffSide diff_side(const model::Model& model, const diagnose::Diagnosis& diagnosis) {
  DiffSide side{digest_of(model, diagnosis), run_headline(model, diagnosis.statistics)};
  for (const auto& [label, value] : system_rows(model))
    if (label != "Started" && text::trim(label) != "clock")
      side.system.emplace_back(text::capitalized(std::string(text::trim(label))), value);
  side.system.emplace_back("--timing", model.run.fact("timing"));
  side.system.emplace_back("--capture", model.run.fact("capture"));
  return side;
}

Diff make_diff(DiffSide before, DiffSide after, std::optional<double> threshold) {
  Diff diff{std::move(before), std::move(after)};
  diff.comparison = compare(diff.before.digest, diff.after.digest);
  diff.system = system_changes(diff.before, diff.after);
  diff.threshold = threshold;
  diagnose::Comparison certain;
  certain.newly_fails = diff.comparison.newly_fails;
  diff.regressions =
      regressions(diff.conclusive() ? diff.comparison : certain, threshold.value_or(0));
  if (!diff.before.digest.run.complete()) diff.comparison.came.clear();
  if (!diff.after.digest.run.complete()) diff.comparison.went.clear();
  return diff;
}

void write_diff(Page& page, const Diff& diff) {
  for (const DiffSide* side : {&diff.before, &diff.after}) {
    page.line({{side == &diff.before ? "Before  " : "After   ", Style::dim},
               {side->headline, Style::bold}});
    write_missing(page, side->digest.run);
  }
  write_diff_verdict(page, diff);
  write_rows(page, "kernel", "Launches", diff.comparison.kernels, false, diff.conclusive());
  if (diff.conclusive()) {
    write_lack_of_cores(page, diff.comparison.kernels);
    write_compared_parts(page, diff.comparison);
    write_rows(page, "call", "Count", diff.comparison.calls, true);
  }
  write_changed_findings(page, "New findings", Style::yellow, diff.comparison.came);
  write_changed_findings(page, "Findings that are gone", Style::green, diff.comparison.went);
  if (!diff.system.empty()) page.heading("What else differs");
  for (const SystemChange& change : diff.system) {
    page.line({{fmt::format("  {:14}", change.label), Style::dim},
               {change.before.empty() ? "(none)" : change.before}});
    page.line({{fmt::format("  {:>13} ", "→"), Style::dim},
               {change.after.empty() ? "(none)" : change.after}});
  }
  if (!diff.conclusive()) return;
  page.blank();
  page.paragraph(
      "A change is `noise` if the same program may vary that much from run to run. A kernel's "
      "times are totals of all its launches, without outliers where those would hide a change.",
      "", Style::dim);
}

}  // namespace clwhy::report
