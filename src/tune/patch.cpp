#include "tune/patch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "os/paths.hpp"

namespace clwhy::tune {
namespace {

using Lines = std::vector<std::string_view>;

constexpr size_t context_lines = 3, largest_table = 16 << 20;

// Each with its line end, if it has one.
Lines lines_of(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

// A mark and a line for each line of either: by their longest common subsequence.
std::vector<std::pair<char, std::string_view>> edit_script(const Lines& before,
                                                           const Lines& after) {
  const size_t head = std::ranges::mismatch(before, after).in1 - before.begin();
  size_t tail = 0;
  while (head + tail < std::min(before.size(), after.size()) &&
         before.rbegin()[static_cast<ptrdiff_t>(tail)] ==
             after.rbegin()[static_cast<ptrdiff_t>(tail)])
    tail++;
  const size_t rows = before.size() - head - tail, columns = after.size() - head - tail;
  const bool aligns = rows * columns <= largest_table;
  std::vector<uint32_t> table(aligns ? (rows + 1) * (columns + 1) : 0);
  const auto common = [&](size_t i, size_t j) -> uint32_t& { return table[i * (columns + 1) + j]; };
  for (size_t i = rows; aligns && i--;)
    for (size_t j = columns; j--;)
      common(i, j) = before[head + i] == after[head + j]
                         ? common(i + 1, j + 1) + 1
                         : std::max(common(i + 1, j), common(i, j + 1));
  std::vector<std::pair<char, std::string_view>> script;
  for (size_t i = 0; i < head; i++) script.emplace_back(' ', before[i]);
  for (size_t i = 0, j = 0; i < rows || j < columns;) {
    if (aligns && i < rows && j < columns && before[head + i] == after[head + j])
      script.emplace_back(' ', before[head + i++]), j++;
    else if (i < rows && (j == columns || !aligns || common(i + 1, j) >= common(i, j + 1)))
      script.emplace_back('-', before[head + i++]);
    else
      script.emplace_back('+', after[head + j++]);
  }
  for (size_t i = before.size() - tail; i < before.size(); i++) script.emplace_back(' ', before[i]);
  return script;
}

std::string without_returns(std::string_view text) {
  std::string result(text);
  std::erase(result, '\r');
  return result;
}

// The file with the same change as the program's source got. A program may add text around a file,
// or read it in text mode.
std::optional<std::string> changed_file(const std::string& contents, std::string_view source,
                                        std::string_view changed) {
  const size_t head = std::ranges::mismatch(source, changed).in1 - source.begin();
  size_t tail = 0;
  while (head + tail < std::min(source.size(), changed.size()) &&
         source[source.size() - 1 - tail] == changed[changed.size() - 1 - tail])
    tail++;
  const size_t first = contents.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  if (first == std::string::npos) return std::nullopt;
  const size_t size = contents.find_last_not_of(" \t\r\n") + 1 - first;
  const bool drops_returns =
      source.find('\r') == source.npos && contents.find('\r') != contents.npos;
  const std::string core =
      drops_returns ? without_returns(contents.substr(first, size)) : contents.substr(first, size);
  const size_t at = source.find(core);
  if (at == source.npos || at > head || at + core.size() < source.size() - tail)
    return std::nullopt;
  std::string result = contents.substr(0, first);
  for (const char c : changed.substr(at, core.size() + changed.size() - source.size()))
    result += c == '\n' && drops_returns ? "\r\n" : std::string(1, c);
  return result + contents.substr(first + size);
}

// From the working folder, or else from the program's, or else just its name.
std::string path_in_diff(const std::filesystem::path& file, const std::string& programs_folder) {
  for (const std::string& folder : {os::real_path("."), programs_folder})
    if (const std::string path = file.lexically_relative(folder);
        !path.empty() && !path.starts_with(".."))
      return path;
  return file.filename();
}

std::string with_names(const std::string& name, const std::string& hunks) {
  // A tab ends a name that has spaces.
  return fmt::format("--- a/{0}{1}\n+++ b/{0}{1}\n{2}", name,
                     name.find(' ') == name.npos ? "" : "\t", hunks);
}

}  // namespace

std::string unified_hunks(std::string_view before, std::string_view after) {
  const auto script = edit_script(lines_of(before), lines_of(after));
  const auto is_near_a_change = [&](size_t at) {
    const size_t end = std::min(script.size(), at + context_lines + 1);
    for (size_t i = at - std::min(at, context_lines); i < end; i++)
      if (script[i].first != ' ') return true;
    return false;
  };
  std::string hunks;
  for (size_t at = 0, old_line = 1, new_line = 1; at < script.size();) {
    std::string body;
    size_t old_count = 0, new_count = 0;
    for (; at < script.size() && is_near_a_change(at); at++) {
      const auto& [mark, line] = script[at];
      old_count += mark != '+';
      new_count += mark != '-';
      body += fmt::format("{}{}{}", mark, line,
                          line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
    }
    if (body.empty())
      at++, old_count = new_count = 1;
    else
      hunks +=
          fmt::format("@@ -{},{} +{},{} @@\n{}", old_line, old_count, new_line, new_count, body);
    old_line += old_count;
    new_line += new_count;
  }
  return hunks;
}

Patch make_patch(const experiment::Subject& subject, const std::string& changed) {
  const model::Model& model = subject.model;
  const auto text_of = [](std::string_view all) {
    return all.substr(0, all.find_last_not_of('\0') + 1);
  };
  const std::string_view source = text_of(subject.units.at(0).code), result = text_of(changed);
  if (source == result) return {};
  const model::Program& program = model.program(model.function_of(subject.launch)->program);
  const auto files = model.source_files.find(model.blobs[program.code.at(0)].hash.low);
  const std::string folder = program.builds.empty() ? "" : program.builds.back().directory;
  std::string name = subject.kernel + ".cl";
  for (const model::Program::File& file :
       files == model.source_files.end() ? std::vector<model::Program::File>() : files->second) {
    const auto contents = os::read_file(file.path);
    if (const auto patched = contents ? changed_file(*contents, source, result) : std::nullopt) {
      name = path_in_diff(file.path, folder);
      return {with_names(name, unified_hunks(*contents, *patched)), name, true};
    }
    // The file is on another machine, or has changed since.
    if (files->second.size() == 1 && file.from == file.first_line)
      name = path_in_diff(file.path, folder);
  }
  return {with_names(name, unified_hunks(source, result)), name, name != subject.kernel + ".cl"};
}

}  // namespace clwhy::tune
