#include "report/explain_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/describe.hpp"
#include "report/accounting.hpp"
#include "report/findings.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

using diagnose::KernelProfile;
using diagnose::Stage;
using diagnose::Waterfall;
using model::Duration;
using model::Model;
using ProfileRows = std::vector<std::vector<std::string>>;

void write_kernel_head(Page& page, const Model& model, const KernelProfile& profile) {
  const model::ObjectId device = model.shapes[profile.shapes.front().shape].device;
  const std::string timed =
      profile.timed_launches == profile.launches ? (profile.launches > 1 ? "all timed" : "timed")
      : profile.timed_launches                   ? text::count(profile.timed_launches) + " timed"
                                                 : "none timed";
  page.heading(fmt::format("`{}` · {}, {}{}", profile.name, text::count(profile.launches, "launch"),
                           timed, device ? " · " + model.device(device).name : ""));
}

// The stages as bars on one axis. Those of the driver begin at QUEUED, inside the enqueue call.
std::vector<std::string> stage_bars(const Waterfall& life, size_t width) {
  std::array<Duration, diagnose::stage_count> begins{Duration(), life.before_queued};
  for (size_t i = 2; i < begins.size(); i++) begins[i] = begins[i - 1] + life.stages[i - 1];
  const Duration total =
      std::max({begins.back() + life.stages.back(), life[Stage::enqueue], Duration(1)});
  std::vector<std::string> bars;
  for (size_t i = 0; i < begins.size(); i++)
    bars.push_back(
        std::string(std::lround(1.0 * begins[i] / total * static_cast<double>(width)), ' ') +
        bar(1.0 * life.stages[i] / total, width));
  return bars;
}

void write_waterfall(Page& page, const KernelProfile& profile) {
  std::vector<const Waterfall*> lives;
  ProfileRows rows = {{"The life of a launch"}};
  const auto add_column = [&](const std::optional<Waterfall>& life, const char* title) {
    if (!life) return;
    lives.push_back(&*life);
    rows[0].emplace_back(title);
  };
  add_column(profile.first, "First");
  add_column(profile.steady, "Steady");
  if (lives.empty()) return;
  const auto add_row = [&](std::string_view label, auto value_of) {
    auto& row = rows.emplace_back(1, std::string(label));
    for (const Waterfall* life : lives) row.push_back(text::duration(value_of(*life)));
  };
  const auto add_cause = [&](std::string_view label, Duration Waterfall::*cause, bool always) {
    if (always || (lives.front()->*cause).count() || (lives.back()->*cause).count())
      add_row(label, [&](const Waterfall& life) { return life.*cause; });
  };
  const auto bars = stage_bars(*lives.back(), std::min<size_t>(40, page.columns() - 48));
  for (size_t i = 0; i < diagnose::stage_count; i++) {
    add_row(label_of(static_cast<Stage>(i)), [&](const Waterfall& life) { return life.stages[i]; });
    rows.back().push_back(bars[i]);
  }
  rows.push_back({"Queued to start, by cause"});
  add_cause("  behind earlier commands", &Waterfall::behind_others, true);
  add_cause("  until a flush", &Waterfall::unflushed, false);
  add_cause("  compiling", &Waterfall::compiling, false);
  add_cause("  driver latency", &Waterfall::driver, true);
  page.blank();
  page.table(lives.size() == 2 ? "lrrl" : "lrl", rows, "");
}

void write_histogram(Page& page, const KernelProfile& profile) {
  if (profile.histogram.size() < 2 || profile.timed_launches < 4) return;
  uint64_t most = 1;
  for (const auto& bin : profile.histogram) most = std::max(most, bin.count);
  ProfileRows rows = {{"Run from", "to", "Launches", ""}};
  for (const auto& bin : profile.histogram)
    rows.push_back({text::duration(bin.from), text::duration(bin.to), text::count(bin.count),
                    bar(static_cast<double>(bin.count) / static_cast<double>(most), 20)});
  page.blank();
  page.table("rrrl", rows, "");
}

void write_outliers(Page& page, const KernelProfile& profile) {
  if (profile.outliers.empty()) return;
  page.blank();
  page.paragraph(
      text::count(profile.outlier_count, "outlier") + ", from being ready to the end of the run",
      "", Style::dim);
  for (const diagnose::Outlier& outlier : profile.outliers)
    page.paragraph(
        fmt::format("launch {} took {}, not {}: {}", text::count(outlier.number),
                    text::duration(outlier.took), text::duration(outlier.usual), outlier.cause),
        "  ");
}

// Cuts a table short, and says so.
void write_first_rows(Page& page, std::string_view alignment, ProfileRows rows) {
  constexpr size_t rows_shown = 12;
  if (const size_t listed = rows.size() - 1; listed > rows_shown) {
    rows.resize(rows_shown + 1);
    rows.push_back({fmt::format("and {} more", text::count(listed - rows_shown))});
  }
  page.blank();
  page.table(alignment, rows, "");
}

void write_shapes(Page& page, const Model& model, const KernelProfile& profile) {
  ProfileRows rows = {
      {"Global", "Local", "Launches", "Median", "Groups", "Per unit", "Local mem", "Private mem"}};
  for (const diagnose::ShapeProfile& shape : profile.shapes) {
    const opencl::WorkSize& size = model.shapes[shape.shape].size;
    const bool has_offset = !shape.offsets_vary && size.offset != opencl::Sizes{};
    const double per_unit = static_cast<double>(shape.work_groups) /
                            static_cast<double>(std::max<uint64_t>(shape.compute_units, 1));
    rows.push_back(
        {opencl::to_string(size.global, size.dimensions) +
             (has_offset ? " at " + opencl::to_string(size.offset, size.dimensions) : ""),
         size.local ? opencl::to_string(*size.local, size.dimensions) : "driver's",
         text::count(shape.launches), shape.timed_launches ? text::duration(shape.run.median) : "-",
         shape.work_groups ? text::count(shape.work_groups) : "-",
         shape.work_groups && shape.compute_units
             ? (per_unit < 10 ? fmt::format("{:.2f}", per_unit)
                              : text::count(std::llround(per_unit)))
             : "-",
         text::bytes(shape.local_bytes), text::bytes(shape.private_bytes)});
  }
  write_first_rows(page, "llrrrrrr", std::move(rows));
  if (const uint64_t units = profile.shapes.front().compute_units)
    page.paragraph(fmt::format("The device has {}.", text::count(units, "compute unit")), "",
                   Style::dim);
}

void write_feeds(Page& page, const Model& model, const KernelProfile& profile) {
  if (profile.feeds.empty()) return;
  ProfileRows rows = {{"Its transfers", "Count", "Bytes", "Time", "Bandwidth"}};
  for (const diagnose::Feed& feed : profile.feeds) {
    const std::string_view link = feed.kind == model::CommandKind::other ? "and fill"
                                  : feed.inward                          ? "to"
                                                                         : "from";
    // A map may move nothing at all.
    const bool moves =
        feed.kind != model::CommandKind::map && feed.kind != model::CommandKind::unmap;
    rows.push_back(
        {fmt::format("{} {} {}", kind_name(feed), link, name_object(model, feed.memory)),
         text::count(feed.count), text::bytes(feed.bytes),
         feed.timed_bytes ? text::duration(feed.total_time()) : "-",
         feed.timed_bytes && moves ? text::bandwidth(feed.timed_bytes, feed.time) : "-"});
  }
  write_first_rows(page, "lrrrr", std::move(rows));
}

}  // namespace

void write_kernel(Page& page, const Model& model, const diagnose::Diagnosis& diagnosis,
                  const KernelProfile& profile, const std::optional<diagnose::Measured>& measured) {
  write_kernel_head(page, model, profile);
  write_waterfall(page, profile);
  write_histogram(page, profile);
  write_outliers(page, profile);
  write_shapes(page, model, profile);
  write_feeds(page, model, profile);
  page.blank();
  for (const diagnose::Finding& finding : diagnosis.findings)
    if (!finding.minor && std::count(finding.kernels.begin(), finding.kernels.end(), profile.name))
      write_finding_headline(page, model, finding, &finding - diagnosis.findings.data() + 1);
  page.blank();
  page.paragraph(profile.clock_check, "", profile.stamps_trusted ? Style::plain : Style::yellow);
  page.blank();
  page.paragraph("Verdict: " + (measured ? measured->verdict + " " : "") + profile.verdict, "",
                 Style::bold);
}

}  // namespace clwhy::report
