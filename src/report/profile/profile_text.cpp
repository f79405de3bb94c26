#include "report/profile/profile_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "report/findings.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

using profile::Profile;

std::string short_count(double value) {
  constexpr const char* units[] = {"", "K", "M", "G", "T", "P"};
  if (value < 1e5) return text::count(std::llround(value));
  size_t step = 0;
  for (; value >= 999.5 && step + 1 < std::size(units); value /= 1000) step++;
  return fmt::format("{:.3g}{}", value, units[step]);
}

std::string bytes_or_nothing(double bytes) {
  return bytes > 0 ? text::bytes(std::llround(bytes)) : "";
}

std::vector<std::string> compiler_remarks(const Profile& profile) {
  const profile::CompilerFacts& facts = profile.compiler;
  std::vector<std::string> parts;
  if (facts.registers) parts.push_back(text::count(*facts.registers, "register"));
  if (facts.spill_bytes.value_or(0)) parts.push_back(text::bytes(*facts.spill_bytes) + " spilled");
  if (facts.stack_bytes) parts.push_back(text::bytes(facts.stack_bytes) + " of private memory");
  // NVIDIA's driver counts a byte for a kernel that has none.
  if (facts.local_bytes > 1) parts.push_back(text::bytes(facts.local_bytes) + " of local memory");
  if (const auto& occupancy = profile.occupancy)
    parts.push_back(
        "occupancy " + text::percent(occupancy->share) +
        (occupancy->share < 1 ? fmt::format(", limited by {}", name_of(occupancy->limit)) : ""));
  constexpr const char* words[] = {"", "not vectorized", "partly vectorized", "vectorized"};
  if (facts.vectorized != profile::CompilerFacts::Vectorized::unknown)
    parts.emplace_back(words[static_cast<size_t>(facts.vectorized)]);
  return parts;
}

// Those that take most of the time, and those that findings name, in the source's order.
std::set<size_t> hot_lines(const Profile& profile) {
  constexpr double enough = 0.95, too_little = 0.01;
  constexpr size_t most_lines = 10;
  std::vector<size_t> order(profile.lines.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return profile.lines[i].share; });
  std::set<size_t> hot;
  double shown = 0;
  for (const size_t i : order) {
    const profile::Line& line = profile.lines[i];
    const bool is_named = std::ranges::any_of(profile.findings, [&](const diagnose::Finding& it) {
      return it.kernel_site && it.kernel_site->line == line.site.line &&
             it.kernel_site->file == line.site.file;
    });
    if (is_named || (hot.size() < most_lines && shown < enough && line.share >= too_little))
      hot.insert(i);
    shown += line.share;
  }
  return hot;
}

std::vector<std::string> remarks_on(const Profile& profile, size_t line) {
  constexpr size_t most_remarks = 4;
  std::vector<std::string> remarks;
  for (const profile::Branch& branch : profile.branches)
    if (branch.line == line && branch.is_remarkable && !std::ranges::count(remarks, branch.summary))
      remarks.push_back(branch.summary);
  for (const profile::Access& access : profile.accesses)
    if (const std::string remark = fmt::format("{}: {}", access.expression, access.summary);
        access.line == line && access.is_remarkable && !std::ranges::count(remarks, remark))
      remarks.push_back(remark);
  if (const size_t all = remarks.size(); all > most_remarks) {
    remarks.resize(most_remarks - 1);
    remarks.push_back(fmt::format("and {} more", all - remarks.size()));
  }
  return remarks;
}

void write_hot_lines(Page& page, const Profile& profile) {
  constexpr std::string_view layout = "{:>6} {:>6} {:>9} {:>9} {:>6} {:>5}";
  const std::string indent(12, ' ');
  const std::string* file = nullptr;
  for (const size_t i : hot_lines(profile)) {
    const profile::Line& line = profile.lines[i];
    if (!file || *file != line.site.file) {
      page.blank();
      page.line({{fmt::format(layout, "Time", "Runs", "Loaded", "Stored", "Ops", "Line") + "  ",
                  Style::dim},
                 {std::string(text::base_name(line.site.file)), Style::cyan}});
    }
    file = &line.site.file;
    const std::string figures = fmt::format(
        layout, "~" + text::percent(line.share), short_count(line.executions),
        bytes_or_nothing(line.bytes_loaded), bytes_or_nothing(line.bytes_stored),
        line.all_operations > 0 ? short_count(line.all_operations) : "", line.site.line);
    std::string code(text::trim(line.site.text));
    std::ranges::replace(code, '\t', ' ');
    const size_t room = std::max<size_t>(page.columns(), figures.size() + 32) - figures.size() - 2;
    const std::string first = text::split(text::wrap(code, room), '\n').at(0);
    page.line(
        {{figures + "  "}, {first + (first.size() < code.size() ? " ..." : ""), Style::bold}});
    for (const std::string& remark : remarks_on(profile, i))
      page.paragraph(remark, indent, Style::dim);
  }
  if (!file) return;
  page.paragraph(fmt::format("~ is an estimate{}. Counts are for this launch, {}. Bytes leave "
                             "local memory out, and Ops are of every kind.",
                             std::ranges::any_of(profile.lines, &profile::Line::is_calibrated)
                                 ? ", calibrated by experiments"
                                 : " from a model",
                             profile.counted_groups == profile.groups
                                 ? "and exact"
                                 : fmt::format("scaled from {} of {} work-groups",
                                               text::count(profile.counted_groups),
                                               text::count(profile.groups))),
                 "", Style::dim);
}

}  // namespace

std::vector<std::string> profile_heading(const Profile& profile) {
  if (!profile.launch) return {fmt::format("`{}`", profile.kernel)};
  std::vector<std::string> first{fmt::format("`{}`, launch {} of {}", profile.kernel,
                                             text::count(profile.number),
                                             text::count(profile.launches))};
  if (profile.time) first.push_back(text::duration(*profile.time));
  if (profile.device_share)
    first.push_back(fmt::format("{} of all kernel time", text::percent(*profile.device_share)));
  std::vector<std::string> second{profile.device.name, opencl::to_string(profile.size)};
  for (const std::string& remark : compiler_remarks(profile)) second.push_back(remark);
  return {text::join(first, " · "), text::join(second, " · ")};
}

std::string profile_verdict(const Profile& profile) {
  return profile.obstacle.empty() ? profile.verdict
                                  : fmt::format("Not profiled: {}.", profile.obstacle);
}

void write_profile(Page& page, const model::Model& model, const Profile& profile) {
  const std::vector<std::string> heading = profile_heading(profile);
  page.heading(heading[0]);
  if (heading.size() > 1) page.paragraph(heading[1], "", Style::dim);
  page.blank();
  page.paragraph(profile_verdict(profile), "",
                 profile.obstacle.empty() ? Style::bold : Style::yellow);
  for (size_t i = 0; i < profile.findings.size(); i++)
    write_finding(page, model, profile.findings[i], i + 1);
  if (profile.findings.empty() && profile.suppressed.empty() && profile.obstacle.empty())
    page.paragraph("No findings: none of the changes that clwhy knows would clearly gain here.");
  write_hot_lines(page, profile);
  for (const std::string& note : profile.notes) page.paragraph(note, "", Style::yellow);
}

}  // namespace clwhy::report
