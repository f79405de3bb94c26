#include "diagnose/suppressions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "diagnose/long/analysis.hpp"
#include "os/paths.hpp"
#include "text/paths.hpp"
#include "text/patterns.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::diagnose {
namespace {

using SuppressionLine = Suppressions::Line;

// Takes one line apart: `out-of-bounds kernel=blur,sharpen file="my vendor/*"  # their bug`.
class SuppressionParser {
 public:
  SuppressionParser(std::string_view text, SuppressionLine& line) : rest_(text), line_(line) {}

  // False for a line without terms.
  bool parse(const std::vector<std::string>& rule_ids) {
    bool is_first = true;
    for (; !at_end(); is_first = false) read_term(is_first);
    if (!rest_.empty()) line_.reason = text::trim(rest_.substr(1));
    for (std::string& rule : line_.rules) check_rule(rule = text::lower_case(rule), rule_ids);
    return !is_first;
  }

 private:
  bool at_end() {
    rest_ = text::trim(rest_);
    return rest_.empty() || rest_.starts_with('#');
  }
  bool skip(char expected) {
    if (at_end() || !rest_.starts_with(expected)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string read_word(std::string_view ends) {
    if (at_end()) return "";
    const char quote = rest_.starts_with('"') || rest_.starts_with('\'') ? rest_[0] : '\0';
    const size_t end = quote ? rest_.find(quote, 1) : rest_.find_first_of(ends);
    if (quote && end == rest_.npos) throw text::BadInput("a quotation mark is not closed");
    const std::string_view word = quote ? rest_.substr(1, end - 1) : rest_.substr(0, end);
    rest_.remove_prefix(word.size() + (quote ? 2 : 0));
    return std::string(word);
  }

  void read_term(bool is_first) {
    const std::string_view start = rest_;
    const std::string word = read_word(" \t,=");
    std::string key = text::lower_case(word);
    if (!skip('=')) {
      if (!is_first)
        throw text::BadInput(fmt::format(
            "expected kernel=NAME or file=PATH, not `{}`; a path with spaces needs quotation marks",
            word.empty() ? start : word));
      key = "rule";
      rest_ = start;
    }
    std::vector<std::string>* list = key == "rule"     ? &line_.rules
                                     : key == "kernel" ? &line_.kernels
                                     : key == "file"   ? &line_.files
                                                       : nullptr;
    if (!list) throw text::BadInput(fmt::format("`{}=` is none of rule=, kernel= and file=", word));
    do {
      list->push_back(read_word(" \t,"));
      if (list->back().empty() || (key != "file" && list->back().find('=') != std::string::npos))
        throw text::BadInput(fmt::format("{}= lacks a value", key));
      for (const std::string_view other : {"rule=", "kernel=", "file="})
        if (text::lower_case(list->back()).starts_with(other))
          throw text::BadInput(
              fmt::format("`{}` is taken for a file; only a space goes before it", list->back()));
    } while (skip(','));
  }

  static void check_rule(const std::string& pattern, const std::vector<std::string>& ids) {
    if (std::ranges::any_of(ids, [&](auto& id) { return text::fits_pattern(id, pattern); })) return;
    const auto meant = text::nearest(pattern, ids);
    throw text::BadInput(fmt::format(
        "there is no rule `{}`; {}", pattern,
        meant ? fmt::format("did you mean `{}`?", *meant)
              : "a line is like `out-of-bounds kernel=NAME file=PATH`, with any part left out"));
  }

  std::string_view rest_;
  SuppressionLine& line_;
};

// A pattern names a file or a folder at any depth, unless it starts with `/` or `./`. The folders
// above the suppression file count only for a whole path.
bool names_file(std::string pattern, std::string folder, std::string path) {
  if (text::is_windows_path(path) && !pattern.starts_with("../")) {
    // Windows ignores case. A drive stays a capital, as in any uniform path.
    for (std::string* it : {&folder, &path})
      if (it->size() > 2) *it = it->substr(0, 2) + text::lower_case(it->substr(2));
    pattern = text::lower_case(pattern);
  }
  std::ranges::replace(pattern, '\\', '/');
  const auto covers = [](const std::string& whole, std::string start) {
    if (start.ends_with('/')) start.pop_back();
    return text::fits_pattern(whole, start) || text::fits_pattern(whole, start + "/*");
  };
  if (pattern.starts_with("../")) return covers(path, text::uniform_path(pattern, folder));
  if (text::is_windows_path(pattern))
    return covers(text::lower_case(path), text::lower_case(text::uniform_path(pattern)));
  if (pattern.starts_with('/') && covers(path, pattern)) return true;
  std::optional<std::string> below = text::path_below(folder, path);
  // The compiler may have reached the checkout through a link.
  if (const std::string real = below ? "" : os::real_path(path); !real.empty())
    below = text::path_below(folder, real);
  if (pattern.starts_with("./")) pattern.erase(0, 1);
  if (pattern.starts_with('/')) return below && covers("/" + *below, pattern);
  return covers(below.value_or(path), "**/" + pattern);
}

// Whose code a finding is in: the kernel's file if it has one, and otherwise the files and
// libraries from the call itself out to the line that the report shows.
std::vector<std::string> owning_files(const model::Model& model, const Finding& finding,
                                      model::SiteId site_id) {
  std::vector<std::string> files;
  const std::string directory = model.run.fact("directory");
  const auto add = [&](const std::string& file) {
    if (!file.empty()) files.push_back(text::uniform_path(file, directory));
  };
  if (finding.kernel_site && !finding.kernel_site->file.starts_with('<'))
    add(finding.kernel_site->file);
  if (!files.empty() || !site_id) return files;
  const model::Site& site = model.sites[site_id];
  add(site.shown.file);
  add(site.shown.module);
  const auto shown = std::ranges::find_if(site.frames, [&](const model::Frame& it) {
    return it.line == site.shown.line && it.file == site.shown.file &&
           it.module == site.shown.module;
  });
  if (shown != site.frames.end())
    for (const model::Frame& frame : std::span(site.frames.begin(), shown)) {
      add(frame.file);
      add(frame.module);
    }
  return files;
}

bool line_matches(const SuppressionLine& line, std::string_view rule, const std::string* kernel,
                  const std::vector<std::string>& files) {
  const auto allows = [](const std::vector<std::string>& patterns, const auto& test) {
    return patterns.empty() || std::any_of(patterns.begin(), patterns.end(), test);
  };
  return allows(line.rules, [&](auto& it) { return text::fits_pattern(rule, it); }) &&
         allows(line.kernels,
                [&](auto& it) { return kernel && text::fits_pattern(*kernel, it); }) &&
         allows(line.files, [&](auto& it) {
           return std::any_of(files.begin(), files.end(),
                              [&](auto& file) { return names_file(it, line.folder, file); });
         });
}

}  // namespace

void Suppressions::add(std::string_view text, const std::string& name, const std::string& folder,
                       const std::vector<std::string>& rule_ids) {
  if (text.find('\0') != text.npos)
    throw text::BadInput(name + " is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (size_t number = 1; !text.empty(); number++) {
    const std::string_view words = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(words.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
    Line line{.source = name, .folder = text::uniform_path(folder), .number = number};
    try {
      if (SuppressionParser(words, line).parse(rule_ids)) lines_.push_back(std::move(line));
    } catch (const text::BadInput& error) {
      throw text::BadInput(fmt::format("{}:{}: {}", name, number, error.what()));
    }
  }
}

std::optional<Suppressed> Suppressions::match(const model::Model& model,
                                              const Finding& finding) const {
  if (lines_.empty()) return std::nullopt;
  std::set<model::SiteId> sites{finding.call ? model.calls[finding.call].site : model::SiteId()};
  for (const Occurrence& occurrence : finding.occurrences)
    if (occurrence.call) sites.insert(model.calls[occurrence.call].site);
  const Line* first = nullptr;
  for (const model::SiteId site : sites) {
    const std::vector<std::string> files = owning_files(model, finding, site);
    for (size_t i = 0; i < std::max<size_t>(finding.kernels.size(), 1); i++) {
      const std::string* kernel = finding.kernels.empty() ? nullptr : &finding.kernels[i];
      const auto line = std::find_if(lines_.begin(), lines_.end(), [&](const Line& it) {
        return line_matches(it, finding.rule, kernel, files);
      });
      if (line == lines_.end()) return std::nullopt;
      if (!first) first = &*line;
    }
  }
  return Suppressed{finding, first->source, first->number, first->reason};
}

void Suppressions::apply(const model::Model& model, Diagnosis& diagnosis) const {
  for (Finding& finding : std::exchange(diagnosis.findings, {}))
    if (std::optional<Suppressed> suppressed = match(model, finding))
      diagnosis.suppressed.push_back(std::move(*suppressed));
    else
      diagnosis.findings.push_back(std::move(finding));
}

void Suppressions::apply(Analysis& analysis) const {
  for (size_t i = analysis.findings.size(); i-- > 0;)
    if (match(analysis.model, analysis.diagnosis.findings[i]))
      analysis.findings.erase(analysis.findings.begin() + static_cast<ptrdiff_t>(i));
  apply(analysis.model, analysis.diagnosis);
}

std::string describe_suppressed(const std::vector<Suppressed>& suppressed) {
  if (suppressed.empty()) return "";
  std::vector<std::string> files, rules;
  const auto add_once = [](std::vector<std::string>& list, std::string_view word) {
    if (std::find(list.begin(), list.end(), word) == list.end()) list.emplace_back(word);
  };
  for (const Suppressed& each : suppressed) {
    add_once(files, each.file);
    add_once(rules, each.finding.rule);
  }
  return fmt::format("Suppressed by {}: {} ({}).", text::join_and(files),
                     text::count(suppressed.size(), "finding"), text::join(rules, ", "));
}

}  // namespace clwhy::diagnose
