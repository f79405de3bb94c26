// Any rule may quote code, so quotations are known by their text and not by who made them.
#include "report/no_source.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "opencl/cl.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

constexpr std::string_view left_out_mark = "(left out)";
constexpr size_t shortest_telling_line = 8;

class Quotations {
 public:
  explicit Quotations(const model::Model& model) {
    for (const model::Blob& blob : model.blobs) {
      if (!blob.is_code) continue;
      sources_.push_back(blob.bytes);
      for (std::string_view rest = blob.bytes; !rest.empty();) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        if (text::trim(line).size() >= shortest_telling_line) lines_.insert(text::trim(line));
      }
    }
    for (const model::Program& program : model.programs)
      for (const model::Program::Build& build : program.builds) add_options(build.options);
    for (const auto& [call, detail] : model.details)
      add_options(detail.input("options").value_or(""));
    for (const model::KernelFault& fault : model.checks.faults)
      expressions_.insert({fault.place.expression, fault.other_place.expression});
  }

  void remove_from(std::string& words) const {
    for (const std::string_view options : options_)
      for (size_t at = 0; (at = words.find(options, at)) != std::string::npos;
           at += left_out_mark.size())
        words.replace(at, options.size(), left_out_mark);
    std::vector<std::string> lines = text::split(words, '\n');
    for (std::string& line : lines) line = without_fragments(without_source_line(line));
    words = text::join(lines, "\n");
  }

 private:
  // Macros are code, and folders tell where it is kept.
  void add_options(std::string_view options) {
    if (options.find("-D") != options.npos || options.find("-I") != options.npos)
      options_.insert(text::trim(options));
  }

  // A line of code ends the line that quotes it, which is set off unless it is all there is.
  std::string without_source_line(const std::string& line) const {
    // As quote_line() sets it off; the checker may know source that the trace does not hold.
    constexpr std::string_view margin = " |  ";
    if (const size_t bar = line.find(margin); line.starts_with("  ") && bar != std::string::npos &&
                                              line.find_first_not_of(" 0123456789") == bar + 1)
      return line.substr(0, bar + margin.size()) + std::string(left_out_mark);
    if (lines_.contains(text::trim(line)) && line.find_first_of(";={(#") != std::string::npos)
      return (line.starts_with("  ") ? "  " : "") + std::string(left_out_mark);
    // "  14 | code", however short it is, or was cut.
    if (const size_t bar = line.find_first_not_of(" 0123456789");
        line.starts_with("  ") && bar != std::string::npos && line[bar] == '|')
      return line.substr(0, bar + 1) + " " + std::string(left_out_mark);
    for (size_t at = 0; line.starts_with("  ") && at < line.size(); at++)
      if (line[at] != ' ' && lines_.contains(text::trim(std::string_view(line).substr(at))))
        return line.substr(0, at) + std::string(left_out_mark);
    return line;
  }

  // What stands between backticks, is more than a name, and is found in the code.
  std::string without_fragments(std::string line) const {
    for (size_t open = 0, close = 0; (open = line.find('`', open)) != std::string::npos &&
                                     (close = line.find('`', open + 1)) != std::string::npos;) {
      const std::string fragment = line.substr(open + 1, close - open - 1);
      const bool quotes = expressions_.contains(fragment)
                              ? fragment.find_first_of(";=[(#+-*/ ") != std::string::npos
                              : fragment.find_first_of(";=[(#") != std::string::npos &&
                                    std::ranges::any_of(sources_, [&](std::string_view source) {
                                      return source.find(fragment) != std::string_view::npos;
                                    });
      if (quotes) line.replace(open, close + 1 - open, left_out_mark);
      open = quotes ? open + left_out_mark.size() : close + 1;
    }
    return line;
  }

  std::vector<std::string_view> sources_;
  std::unordered_set<std::string_view> lines_, expressions_;
  std::set<std::string_view, std::greater<>> options_;  // each before those that begin it
};

constexpr std::string_view log_left_out = "The build log is left out, since it quotes the source.";

void hide_build_logs(model::Model& model) {
  for (model::Program& program : model.programs)
    for (auto& [key, value] : program.properties.values)
      if (key.first == CL_PROGRAM_BUILD_LOG && !text::trim(value.text).empty())
        value.text = log_left_out;
}

// A finding that `--keep-last` stored was worded from the log itself.
void forget_stored_log(diagnose::Finding& finding) {
  const auto is_log = [](const auto& entry) {
    const auto* words = std::get_if<std::string>(&entry.second);
    return entry.first == "log" && words && !words->empty() && !words->starts_with(log_left_out);
  };
  if (std::ranges::none_of(finding.evidence, is_log)) return;
  finding.headline = "A program did not build";
  finding.explanation = log_left_out;
  finding.remedy.clear();
  finding.evidence.clear();
}

void remove_quotations(model::Model& model, diagnose::Diagnosis& diagnosis) {
  const Quotations quotations(model);
  for (model::CheckedCommand& checked : model.checks.commands)
    for (std::string& gap : checked.gaps) quotations.remove_from(gap);
  for (diagnose::Finding& finding : diagnosis.findings) {
    for (std::string* words :
         {&finding.headline, &finding.explanation, &finding.remedy, &finding.gain})
      quotations.remove_from(*words);
    if (finding.kernel_site) finding.kernel_site->text.clear();
    for (auto& [key, value] : finding.evidence) {
      if (auto* words = std::get_if<std::string>(&value)) quotations.remove_from(*words);
      if (auto* list = std::get_if<std::vector<std::string>>(&value))
        for (std::string& words : *list) quotations.remove_from(words);
    }
  }
}

}  // namespace

diagnose::Analysis analyse_for(Source source, model::Loader& loader,
                               diagnose::SurveyOptions options) {
  if (source == Source::shown) return diagnose::analyse(loader, options);
  options.diagnose = [](model::Model& model) {
    hide_build_logs(model);
    diagnose::Diagnosis diagnosis = diagnose::diagnose(model);
    remove_quotations(model, diagnosis);
    return diagnosis;
  };
  diagnose::Analysis analysis = diagnose::analyse(loader, options);
  if (!analysis.diagnosis.windows) return analysis;
  hide_build_logs(analysis.model);
  std::ranges::for_each(analysis.diagnosis.findings, forget_stored_log);
  remove_quotations(analysis.model, analysis.diagnosis);
  return analysis;
}

}  // namespace clwhy::report
