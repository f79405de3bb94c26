#include "replay/repro/includes.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "collect/files.hpp"
#include "opencl/tokens.hpp"
#include "replay/repro/fold.hpp"
#include "text/words.hpp"

namespace clwhy::replay {
namespace {

constexpr size_t most_included_bytes = 32 << 20;

// What follows "#include" or another such word; empty if the line is no such directive.
std::string_view after_directive(std::string_view line, std::string_view word) {
  line = text::trim(line);
  if (!line.starts_with('#')) return {};
  line = text::trim(line.substr(1));
  return line.starts_with(word) ? text::trim(line.substr(word.size())) : std::string_view();
}

bool ends_inside_comment(std::string_view line, bool inside) {
  for (size_t at = 0; at + 1 < line.size(); at++) {
    const std::string_view pair = line.substr(at, 2);
    if (!inside && pair == "//") break;
    if (pair == (inside ? "*/" : "/*")) inside = !inside, at++;
  }
  return inside;
}

class Includer {
 public:
  Includer(std::string folder, std::string_view options, std::set<std::string>& taken)
      : folder_(std::move(folder)), taken_(taken) {
    const std::vector<std::string> words = opencl::split_options(options);
    for (size_t i = 0; i < words.size(); i++) {
      if (!words[i].starts_with("-I")) continue;
      std::string path = words[i] == "-I" && i + 1 < words.size() ? words[++i] : words[i].substr(2);
      std::erase(path, '"');
      search_.push_back(path.starts_with('/') ? path : folder_ + "/" + path);
    }
    search_.push_back(folder_);
  }

  std::string expand(std::string_view source) {
    if (source.starts_with("\xEF\xBB\xBF")) source.remove_prefix(3);
    std::string expanded;
    bool in_comment = false;
    for (const std::string& line : text::split(source, '\n')) {
      const bool was_in_comment = std::exchange(in_comment, ends_inside_comment(line, in_comment));
      const std::string path = was_in_comment ? "" : find(after_directive(line, "include"));
      if (!path.empty())
        expanded += text_of(path) + (in_comment ? "/*\n" : "");
      else if (was_in_comment || after_directive(line, "pragma") != "once")
        expanded += line + "\n";
    }
    return expanded;
  }

 private:
  std::string find(std::string_view operand) const {
    if (!operand.starts_with('"') && !operand.starts_with('<')) return "";
    const std::string name(operand.substr(1, operand.find_first_of("\">", 1) - 1));
    std::vector<std::string> folders = search_;
    if (!open_.empty()) folders.insert(folders.begin(), collect::folder_of(open_.back()));
    for (const std::string& folder : folders)
      if (const std::string path = name.starts_with('/') ? name : folder + "/" + name;
          collect::is_regular_file(path) && bytes_ < most_included_bytes)
        return collect::real_path(path);
    return "";
  }

  std::string text_of(const std::string& path) {
    // A file that includes itself has a guard, or it would not have compiled.
    if (std::count(open_.begin(), open_.end(), path)) return "";
    std::ifstream file(path, std::ios::binary);
    const std::string source(std::istreambuf_iterator<char>(file), {});
    bytes_ += source.size() + 1;
    taken_.insert(path);
    open_.push_back(path);
    std::string text = expand(source);
    open_.pop_back();
    const std::vector<std::string> lines = text::split(source, '\n');
    if (std::any_of(lines.begin(), lines.end(), [](const std::string& line) {
          return after_directive(line, "pragma") == "once";
        }))
      text = fmt::format("#ifndef INCLUDED_{0:X}\n#define INCLUDED_{0:X}\n{1}#endif\n",
                         std::hash<std::string>()(source), text);
    return fmt::format("// From {0}.\n{1}// The end of {0}.\n",
                       c_comment_text(text::base_name(path)), text);
  }

  std::string folder_;
  std::set<std::string>& taken_;
  std::vector<std::string> search_, open_;
  size_t bytes_ = 0;
};

}  // namespace

bool includes_a_file(std::string_view source) {
  if (source.find("include") == std::string_view::npos) return false;
  const opencl::Tokens tokens = opencl::tokenize(source);
  return std::adjacent_find(tokens.begin(), tokens.end(), [](const auto& hash, const auto& word) {
           return hash.starts_line && hash.is("#") && word.is("include");
         }) != tokens.end();
}

Script with_included_files(const model::Model& model, Script script, std::set<std::string>& taken) {
  utsname here{};
  if (uname(&here) != 0 || model.run.fact("host") != here.nodename) return script;
  for (Step& step : script.steps) {
    if (!step.is(Api::clCreateProgramWithSource) || step.result == no_variable) continue;
    const auto& builds = model.program(script.variables[step.result].object).builds;
    for (Value& code : step.argument("code")->items) {
      const std::string_view source = script.data[code.index].bytes;
      if (builds.empty() || !includes_a_file(source)) continue;
      code = script.add(
          Data::Role::source,
          Includer(model.run.fact("directory"), builds.back().options, taken).expand(source));
    }
  }
  return script;
}

}  // namespace clwhy::replay
