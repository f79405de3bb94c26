#include "experiment/script/headers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "kernel/source.hpp"
#include "text/paths.hpp"
#include "text/words.hpp"

namespace clwhy::experiment {
namespace {

constexpr size_t absent = std::string_view::npos;

// It errs towards yes, which costs only an empty tree.
bool may_include(std::string_view code) {
  for (size_t at = 0; (at = code.find("include", at + 1)) != absent;)
    if (const size_t before = code.find_last_not_of(" \t", at - 1);
        before != absent && code[before] == '#')
      return true;
  return false;
}

// Whether an absolute path begins at `at`, and leads to one of the headers.
bool leads_to_header(std::string_view text, size_t at, const std::vector<Header>& headers) {
  if (at == 0 || std::string_view("\"'<(= \t").find(text[at - 1]) == absent) return false;
  const std::string_view word = text.substr(at, text.find_first_of("\"'>) \t\r\n", at) - at);
  if (word.size() < 2 || word[1] == '/' || word[1] == '*') return false;
  const std::string path = text::uniform_path(word);
  return std::ranges::any_of(headers, [&](const Header& it) { return it.path.starts_with(path); });
}

// In directives, such paths lose their first slash, and are then found through the tree's root.
std::string with_relative_paths(std::string_view code, const std::vector<Header>& headers) {
  std::string result;
  bool in_directive = false;
  for (size_t at = 0; at < code.size(); at++) {
    in_directive = code[at] == '#' || (in_directive && code[at] != '\n');
    if (!in_directive || code[at] != '/' || !leads_to_header(code, at, headers)) result += code[at];
  }
  return result;
}

// Leads absolute paths to `root`, and collects the folders that -I names.
std::string with_rooted_paths(const BuildInput& input, const std::string& root,
                              std::set<std::string>& folders) {
  const std::string_view options = input.options;
  std::string result;
  size_t operand = absent;
  for (size_t at = 0; at < options.size(); at++) {
    if (options.substr(at).starts_with("-I") && (!at || options[at - 1] <= ' '))
      operand = options.find_first_not_of(" \t\"'", at + 2);
    if (at == operand) {
      const char quote = options[at - 1];
      const size_t end = quote == '"' || quote == '\'' ? options.find(quote, at)
                                                       : options.find_first_of(" \t\r\n", at);
      std::string folder = options[at] == '/' ? "/" : input.folder;
      for (const std::string& part : text::split(options.substr(at, end - at), '/'))
        folders.insert(folder = text::uniform_path(part, folder));
    }
    if (options[at] == '/' && (at == operand || leads_to_header(options, at, input.headers)))
      result += root;
    result += options[at];
  }
  return result;
}

// C:\work is /C/work in the tree, since a folder's name on Windows may have no colon.
std::string tree_path(std::string_view path) {
  std::string result = text::is_windows_path(path) ? text::uniform_path(path) : std::string(path);
  std::ranges::replace(result, '\\', '/');
  if (text::is_windows_path(result)) result.erase(2, 1);
  return result;
}

// Gives a build that was recorded on Windows the paths that it would have had on Linux.
void respell_windows_paths(BuildInput& input) {
  input.folder = tree_path(input.folder);
  input.code = text::with_include_names(input.code, tree_path);
  for (Header& header : input.headers) {
    header.path = tree_path(header.path);
    header.text = text::with_include_names(header.text, tree_path);
  }
  std::vector<std::string> words = kernel::split_options(input.options, kernel::Quotes::keep);
  for (std::string before; std::string & word : words) {
    const size_t start = word.starts_with("-I") ? 2 : 0;
    if (std::exchange(before, word) != "-include" && !start) continue;
    std::string path = word.substr(start);
    const std::string quote = std::erase(path, '"') ? "\"" : "";
    word = word.substr(0, start) + quote + tree_path(path) + quote;
  }
  input.options = text::join(words, " ");
}

}  // namespace

BuildInput recorded_input(const model::Model& model, const model::Compilation& compilation) {
  const model::Program::Build& build = *compilation.build;
  BuildInput input{model.source_of(compilation.program), build.options};
  std::erase(input.code, '\0');
  for (const model::Program::Header& header : build.headers)
    input.headers.push_back({header.path, model.blobs[header.blob].bytes, header.embedded});
  if (!may_include(input.code) && input.headers.empty() && build.missing_headers.empty())
    return input;
  input.folder = build.headers_recorded ? build.directory : model.run.fact("directory");
  if (input.folder.empty()) input.folder = "/";
  for (const std::string& missing : build.missing_headers)
    input.caveats.push_back("a header, since " + missing);
  input.reads_todays_files = !build.headers_recorded;
  if (input.reads_todays_files)
    input.caveats.emplace_back(
        "the headers that kernels include, which an older clwhy did not store. The compiler reads "
        "today's files, which may differ or be gone; record again to store them");
  return input;
}

BuildInput staged(BuildInput input) {
  if (input.folder.empty() || input.reads_todays_files) return input;
  if (text::is_windows_path(input.folder)) respell_windows_paths(input);
  input.folder = text::uniform_path("/" + input.folder + "/");
  std::string root = ".";
  for (auto depth = std::ranges::count(input.folder, '/'); depth > 1; depth--) root += "/..";
  std::set<std::string> folders = {input.folder};
  input.options = with_rooted_paths(input, root, folders);

  const std::vector<Header> recorded = input.headers;
  input.code = with_relative_paths(input.code, recorded);
  std::string contents;
  for (Header& header : input.headers) {
    header.text = with_relative_paths(header.text, recorded);
    contents += header.path + '\0' + header.text + '\0';
  }
  // Some drivers' caches know a build by its source and options alone.
  const std::string hash = fmt::format("{:016x}", std::hash<std::string>()(contents));
  input.options += fmt::format(" -I . -I {} -DRECORDED_HEADERS_{}", root, hash);

  for (const std::string& folder : folders) input.headers.push_back({folder + "/"});
  const auto place = [&](std::string& path) {
    std::ranges::replace(path, '\\', '_');  // which parts a zip's names on Windows
    std::ranges::replace(path, '\0', '_');
    path = "headers/" + hash + text::uniform_path("/" + path);
  };
  place(input.folder);
  for (Header& header : input.headers)
    if (!header.embedded) place(header.path);
  return input;
}

Script with_recorded_headers(const model::Model& model, Script script) {
  std::vector<Step> steps;
  std::map<uint32_t, size_t> creations;  // by variable
  std::map<std::pair<Data::Role, std::string>, Value> texts;
  std::set<std::string> folders;
  const auto text_value = [&](Data::Role role, const std::string& text) {
    const auto [known, fresh] = texts.try_emplace({role, text});
    return fresh ? known->second = script.add(role, text) : known->second;
  };
  const auto set_source = [&](uint32_t program, const std::string& code) {
    const auto made = creations.find(program);
    if (made == creations.end()) return;
    for (Value& part : steps[made->second].argument("code")->items)
      if (script.data[part.index].bytes != code) part = text_value(Data::Role::source, code);
  };
  const auto stage = [&](Step& step, const model::Compilation& compilation) {
    const BuildInput input = staged(recorded_input(model, compilation));
    for (const std::string& caveat : input.caveats) script.note(caveat);
    if (input.folder.empty()) return;
    set_source(step.variable("program"), input.code);
    *step.argument("options") = text_value(Data::Role::text, input.options);
    std::vector<Value> files;
    size_t embedded = 0;
    for (const Header& header : input.headers) {
      const Value* given = step.argument("headers");
      if (!header.embedded)
        files.insert(files.end(), {text_value(Data::Role::text, header.path),
                                   text_value(Data::Role::header, header.text)});
      else if (given && embedded < given->items.size())
        set_source(given->items[embedded++].index, header.text);
    }
    folders.insert(input.folder);
    steps.push_back(
        {.op = Step::Op::enter_folder,
         .lane = step.lane,
         .origin = step.origin,
         .arguments = {text_value(Data::Role::text, input.folder), Value::list(std::move(files))}});
  };
  for (Step& step : script.steps) {
    if (step.is(Api::clCreateProgramWithSource) && step.result != no_variable)
      creations[step.result] = steps.size();
    if (step.does(trace::Action::build) && creations.contains(step.variable("program"))) {
      const model::ObjectId program = script.variables[step.variable("program")].object;
      for (const model::Program::Build& build : model.program(program).builds)
        if (build.call == step.origin) stage(step, {program, &build});
    }
    steps.push_back(std::move(step));
  }
  // Threads share the working folder.
  for (Step& step : steps)
    if (folders.size() > 1 && step.does(trace::Action::build)) step.overlaps &= step.unreturned;
  script.steps = std::move(steps);
  return script;
}

}  // namespace clwhy::experiment
