#include "report/html/excerpt.hpp"

#include "model/kernels.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

constexpr size_t excerpt_lines_around = 150, longest_excerpt_line = 2000;

// `site_at` says how the user knows a line of the text, counted from 1.
template <class SiteAt>
viewer::Nullable<viewer::Excerpt> excerpt_from(std::string_view text, const model::KernelSite& site,
                                               const SiteAt& site_at) {
  std::vector<std::string> lines = text::split(text, '\n');
  for (size_t marked = 0; marked < lines.size(); marked++) {
    // A program may be several files in a row, and the numbers are those of one.
    const auto belongs = [&](size_t index) {
      const model::KernelSite other = site_at(static_cast<uint32_t>(index + 1));
      return text::base_name(other.file) == text::base_name(site.file) &&
             other.line + marked == site.line + index;
    };
    if (!text::trim(lines[marked]).ends_with(text::trim(site.text)) || !belongs(marked)) continue;
    size_t first = marked, last = marked;
    while (first && marked - first < excerpt_lines_around && belongs(first - 1)) first--;
    while (last + 1 < lines.size() && last - marked < excerpt_lines_around && belongs(last + 1))
      last++;
    while (last > marked && text::trim(lines[last]).empty()) last--;
    std::vector<std::string> shown;
    for (std::string& line : std::span(lines).subspan(first, last + 1 - first)) {
      std::erase(line, '\r');
      shown.push_back(line.substr(0, longest_excerpt_line));
    }
    return viewer::Excerpt{
        .first = site.line + first - marked, .marked = marked - first, .lines = shown};
  }
  return {};
}

}  // namespace

viewer::Nullable<viewer::Excerpt> page_excerpt(const model::Model& model,
                                               const diagnose::Finding& finding) {
  if (!finding.kernel_site || text::trim(finding.kernel_site->text).empty()) return {};
  const model::KernelSite& site = *finding.kernel_site;
  const model::CommandId launch =
      finding.call ? model.calls[finding.call].command() : model::CommandId();
  if (const model::Function* function = launch ? model.function_of(launch) : nullptr)
    for (const model::Compilation& unit :
         model::source_compilations(model, function->program, function->build)) {
      const auto search = [&](std::string_view text, const std::string& header) {
        return excerpt_from(text, site, [&](uint32_t line) {
          return kernel_site(model, unit.program, line, 0, header, unit.build->call);
        });
      };
      if (auto found = search(model.source_of(unit.program), "")) return found;
      for (const model::Program::Header& header : unit.build->headers)
        if (auto found = search(model.blobs[header.blob].bytes, header.path)) return found;
    }
  return viewer::Excerpt{.first = site.line, .marked = 0, .lines = std::vector{site.text}};
}

}  // namespace clwhy::report
