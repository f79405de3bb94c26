#include "cli/tuning_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

using report::Page;
using report::Style;

void write_no_gain(Page& page, const tune::Trials& trials) {
  const auto was_timed = [](const tune::Variant& variant) { return variant.time.has_value(); };
  const auto others = std::ranges::count_if(trials.variants, was_timed) - 1 +
                      std::ranges::count_if(trials.rewrites, was_timed);
  page.blank();
  page.paragraph(
      fmt::format("No gain: it takes {}, and {}.", text::duration(trials.baseline),
                  trials.withholds_one ? "the fastest variant did not pass the checks (see below)"
                  : others ? fmt::format("of {} with the same output, none is clearly faster",
                                         text::count(others, "variant"))
                           : "there is no other variant with the same output"),
      "", Style::bold);
}

void write_variants(Page& page, const tune::Trials& trials) {
  constexpr size_t most_rows = 7, most_reasons = 4;
  std::vector<tune::Variant> all = trials.variants;
  all.insert(all.end(), trials.rewrites.begin(), trials.rewrites.end());
  std::ranges::stable_sort(all, {}, [](const tune::Variant& it) {
    return std::pair(!it.finalist, it.finalist ? std::nullopt : it.time);
  });
  std::vector<std::vector<std::string>> rows = {{"Variant", "Time"}};
  std::map<std::string, std::vector<std::string>> rejected;
  size_t unlisted = 0;
  for (const tune::Variant& variant : all) {
    if (!variant.time)
      rejected[variant.rejected].push_back(variant.description);
    else if (rows.size() < most_rows)
      rows.push_back(
          {variant.description, (variant.finalist ? "" : "~") + text::duration(*variant.time)});
    else
      unlisted++;
  }
  if (unlisted) rows.push_back({fmt::format("and {} more", unlisted)});
  page.blank();
  // A rewrite's steps have a table of their own.
  if (!(trials.winner && is_rewritten(*trials.winner)) && rows.size() > (trials.winner ? 3 : 2)) {
    page.table("lr", rows, "");
    page.paragraph("~ is from an earlier round, with fewer runs.", "", Style::dim);
  }
  size_t reasons = 0;
  for (const auto& [reason, variants] : rejected) {
    if (++reasons > most_reasons)
      return page.paragraph("--json lists the other rejected variants.", "", Style::dim);
    page.paragraph(
        fmt::format("Rejected {}{}: {}", variants[0],
                    variants.size() > 1 ? fmt::format(" and {} more", variants.size() - 1) : "",
                    reason),
        "", Style::dim);
  }
}

std::string work_text(const profile::Estimate& estimate) {
  const profile::Work& work = estimate.work;
  std::vector<std::string> parts = {profile::large_number(work.flops) +
                                    " floating-point operations"};
  if (work.function_calls > 0)
    parts.push_back(profile::large_number(work.function_calls) + " maths functions");
  if (work.integer_operations > work.flops)
    parts.push_back(profile::large_number(work.integer_operations) + " integer operations");
  parts.push_back(text::bytes(std::llround(std::min(work.footprint_bytes, 1e18))) +
                  " of data read or written");
  const std::string source = !estimate.counted ? "as you gave it"
                             : estimate.given  ? "counted, and from you"
                                               : "counted";
  return fmt::format("Estimated work ({}): {}.", source, text::join_and(parts));
}

void write_roofline(Page& page, const profile::Roofline& roofline) {
  const profile::Point& point = roofline.points.back();
  page.heading(
      fmt::format("Is {} good for {}?", text::duration(point.time), roofline.ceilings.device.name) +
      (point.label == "recorded" ? " (the recorded median)" : ""));
  page.paragraph(roofline.verdict, "  ");
  if (roofline.estimate) page.paragraph(work_text(*roofline.estimate), "  ", Style::dim);
  std::vector<std::vector<std::string>> rows = {{"Ceiling", "Measured"}};
  for (const auto& [label, value] : probe::describe(roofline.ceilings))
    rows.push_back({label, value});
  page.blank();
  page.table("lr", rows);
}

}  // namespace

void write_tuning(Page& page, const tune::Subject& subject, const tune::Tuning& tuning,
                  const TuningFiles& files) {
  page.heading(fmt::format("`{}`, launch {} of {} · {}", subject.kernel,
                           text::count(subject.number), text::count(subject.launches),
                           tuning.device));
  page.paragraph(opencl::to_string(subject.size), "", Style::dim);
  if (tuning.trials) {
    tuning.trials->winner ? write_winner(page, subject, tuning, files)
                          : write_no_gain(page, *tuning.trials);
    write_variants(page, *tuning.trials);
  }
  if (tuning.roofline) write_roofline(page, *tuning.roofline);
  if (tuning.recorded_roofline) write_roofline(page, *tuning.recorded_roofline);
  page.blank();
  for (const std::string& note : tuning.notes) page.paragraph(note, "", Style::yellow);
}

}  // namespace clwhy::cli
