#include "report/html/source_profile.hpp"

#include <map>

#include "report/html/tuning.hpp"
#include "report/profile/profile_text.hpp"
#include "report/profile/roofline_json.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

viewer::SourceLine page_line(const profile::Profile& profile, size_t index) {
  const profile::Line& line = profile.lines[index];
  std::vector<std::string> types, branches;
  for (const auto& [type, count] : line.operations)
    if (count > 0) types.push_back(std::string(type) + ": " + profile::large_number(count));
  for (const profile::Branch& branch : profile.branches)
    if (branch.line == index && !branch.summary.empty())
      branches.push_back(text::capitalized(branch.summary));
  std::vector<viewer::AccessFigures> accesses;
  for (const profile::Access& it : profile.accesses)
    if (it.line == index)
      accesses.push_back({it.expression, it.kind, it.space, it.bytes, it.summary, it.is_remarkable,
                          it.pattern.picture});
  return {.number = line.site.line,
          .text = line.site.text,
          .code = true,
          .share = line.share,
          .executions = line.executions,
          .loaded = line.bytes_loaded,
          .stored = line.bytes_stored,
          .local = line.local_bytes_loaded + line.local_bytes_stored,
          .operations = line.all_operations,
          .byType = text::join(types, ", "),
          .branches = branches,
          .accesses = accesses};
}

// Of a generated program that runs to megabytes, the part around the kernel.
viewer::AnnotatedFile page_file(const profile::Profile& profile, const profile::SourceFile& file) {
  constexpr uint32_t lines_around = 1000;
  std::map<uint32_t, viewer::SourceLine> lines;
  for (size_t i = 0; i < profile.lines.size(); i++)
    if (profile.lines[i].site.file == file.name)
      lines.emplace(profile.lines[i].site.line, page_line(profile, i));
  const uint32_t first = lines.empty() ? 0 : lines.begin()->first,
                 last = lines.empty() ? 0 : lines.rbegin()->first;
  const std::vector<std::string> none;
  for (uint32_t number = file.first_line; const std::string& text : file.lines) {
    if (number + lines_around >= first && number <= last + lines_around)
      lines.try_emplace(number, viewer::SourceLine{number, text.substr(0, text.find('\r')), false,
                                                   0, 0, 0, 0, 0, 0, "", none});
    number++;
  }
  return {file.name, viewer::list(lines, [](const auto& it) { return it.second; })};
}

viewer::Advice page_advice(const diagnose::Finding& finding) {
  const model::KernelSite site = finding.kernel_site.value_or(model::KernelSite());
  return {
      finding.rule, finding.headline, finding.explanation, finding.remedy,
      finding.gain, site.file,        site.line,           site.line ? describe_site(site) : ""};
}

}  // namespace

viewer::SourceProfile page_source_profile(const profile::Profile& profile) {
  viewer::SourceProfile page{
      .kernel = profile.kernel,
      .about = profile_heading(profile),
      .verdict = profile_verdict(profile),
      .fetchBytes = profile.device.fetch_bytes,
      .banks = profile.device.banks,
      .advice = viewer::list(profile.findings, page_advice),
      .files = viewer::list(profile.files,
                            [&](const profile::SourceFile& it) { return page_file(profile, it); }),
      .notes = profile.notes};
  if (profile.roofline) page.roofline = checked_roofline(roofline_json(profile.roofline));
  return page;
}

}  // namespace clwhy::report
