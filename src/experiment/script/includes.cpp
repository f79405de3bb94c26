#include "experiment/script/includes.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <map>

#include "opencl/tokens.hpp"
#include "record/collect/files.hpp"
#include "text/words.hpp"

namespace clwhy::replay {
namespace {

constexpr size_t most_included_bytes = 32 << 20;

// What follows "#include" or another such word; empty if the line is no such directive.
std::string_view after_directive(std::string_view line, std::string_view word) {
  for (line = text::trim(line); line.starts_with("/*");) {
    const size_t end = line.find("*/", 2);
    if (end == std::string_view::npos) return {};
    line = text::trim(line.substr(end + 2));
  }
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

// Those that clCompileProgram was given, by name.
std::map<std::string, std::string> embedded_headers(const model::Model& model, model::CallId call) {
  std::map<std::string, std::string> headers;
  const model::CallDetail* detail = model.detail(call);
  if (!detail) return headers;
  const trace::List names = detail->list("header_names");
  const auto programs = detail->object_list("headers");
  for (size_t i = 0; i < programs.size() && 3 * i + 1 < names.size(); i++)
    for (const model::Blob& name : model.blobs)
      if (programs[i] && name.hash == model::Hash{names[3 * i], names[3 * i + 1]})
        headers[name.bytes] = model.source_of(programs[i]);
  return headers;
}

class Includer {
 public:
  Includer(const model::Model& model, const model::Program::Build& build,
           std::set<std::string>& taken)
      : embedded_(embedded_headers(model, build.call)), taken_(taken) {
    utsname here{};
    if (uname(&here) != 0 || model.run.fact("host") != here.nodename) return;
    const std::string folder = model.run.fact("directory");
    const std::vector<std::string> words = opencl::split_options(build.options);
    for (size_t i = 0; i < words.size(); i++) {
      if (!words[i].starts_with("-I")) continue;
      std::string path = words[i] == "-I" && i + 1 < words.size() ? words[++i] : words[i].substr(2);
      std::erase(path, '"');
      search_.push_back(path.starts_with('/') ? path : folder + "/" + path);
    }
    search_.push_back(folder);
  }

  std::string expand(std::string_view source) {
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
    if ((!operand.starts_with('"') && !operand.starts_with('<')) || bytes_ > most_included_bytes)
      return "";
    std::string name(operand.substr(1, operand.find_first_of("\">", 1) - 1));
    if (embedded_.contains(name)) return name;
    std::vector<std::string> folders = search_;
    if (!open_.empty() && !embedded_.contains(open_.back()))
      folders.insert(folders.begin(), collect::folder_of(open_.back()));
    for (const std::string& folder : folders)
      if (const std::string path = name.starts_with('/') ? name : folder + "/" + name;
          collect::is_regular_file(path))
        return collect::real_path(path);
    return "";
  }

  std::string contents_of(const std::string& path) {
    if (embedded_.contains(path)) return embedded_.at(path);
    taken_.insert(path);
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::string text_of(const std::string& path) {
    // A file that includes itself has a guard, or it would not have compiled.
    if (std::count(open_.begin(), open_.end(), path)) return "";
    const std::string source(opencl::without_bom(contents_of(path)));
    bytes_ += source.size() + 1;
    open_.push_back(path);
    std::string text = expand(source);
    open_.pop_back();
    const std::vector<std::string> lines = text::split(source, '\n');
    if (std::any_of(lines.begin(), lines.end(), [](const std::string& line) {
          return after_directive(line, "pragma") == "once";
        }))
      text = fmt::format("#ifndef INCLUDED_{0:X}\n#define INCLUDED_{0:X}\n{1}#endif\n",
                         std::hash<std::string>()(source), text);
    return "// An included file begins.\n" + text + "// The included file ends.\n";
  }

  std::map<std::string, std::string> embedded_;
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

std::string source_with_includes(const model::Model& model, model::ObjectId program,
                                 std::set<std::string>& taken) {
  std::string source = model.source_of(program);
  std::erase(source, '\0');
  const auto& builds = model.program(program).builds;
  if (builds.empty() || !includes_a_file(source)) return source;
  return Includer(model, builds.back(), taken).expand(std::string(opencl::without_bom(source)));
}

Script with_included_files(const model::Model& model, Script script, std::set<std::string>& taken) {
  for (Step& step : script.steps) {
    if (!step.is(Api::clCreateProgramWithSource) || step.result == no_variable) continue;
    const model::ObjectId program = script.variables[step.result].object;
    for (Value& code : step.argument("code")->items)
      if (includes_a_file(script.data[code.index].bytes))
        code = script.add(Data::Role::source, source_with_includes(model, program, taken));
  }
  return script;
}

}  // namespace clwhy::replay
