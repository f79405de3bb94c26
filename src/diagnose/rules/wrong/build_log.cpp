#include "diagnose/rules/wrong/build_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "text/words.hpp"

namespace clwhy::diagnose::wrong {
namespace {

bool skip_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_line_number(std::string_view& text, uint32_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

// Finds `FILE:3:14`, `"FILE", line 3` or `(3:14)`, and leaves `text` at what follows.
bool take_position(std::string_view& text, BuildError& error) {
  for (size_t at = 0; at < text.size(); at++) {
    std::string_view rest = text.substr(at);
    const bool edg = skip_prefix(rest, ", line ");
    if (!edg && !skip_prefix(rest, ":") && !(at == 0 && skip_prefix(rest, "("))) continue;
    uint32_t line = 0;
    if (!take_line_number(rest, line) || !rest.starts_with(':')) continue;
    rest.remove_prefix(1);
    take_line_number(rest, error.column);
    error.file = text.substr(0, at);
    error.line = line;
    text = rest;
    return true;
  }
  return false;
}

// What stands between a position and its message: "<Spelling=...>", punctuation and the label.
std::string_view message_after_position(std::string_view rest) {
  if (rest.starts_with(" <") && rest.find(">:") != std::string_view::npos)
    rest.remove_prefix(rest.find(">:") + 1);
  for (const std::string_view noise : {")", " ", ":", " ", "fatal ", "error", " ", ":"}) {
    if (noise == "error" && !rest.starts_with("error:") && !rest.starts_with("error :")) break;
    skip_prefix(rest, noise);
  }
  return text::trim(rest);
}

// Drivers give the source a name of their own, so it is any file that the source does not include.
bool is_in_source(const BuildError& error, std::string_view source) {
  const std::string name(text::base_name(error.file));
  if (name.ends_with(".h") || source.find("#line") != std::string_view::npos) return false;
  return name.find('.') == std::string::npos ||
         (source.find(name + '"') == std::string_view::npos &&
          source.find(name + '>') == std::string_view::npos);
}

}  // namespace

std::vector<BuildError> read_build_errors(std::string_view log, std::string_view source) {
  const std::vector<std::string> lines = text::split(source, '\n');
  std::vector<BuildError> errors;
  for (const std::string& entry : text::split(log, '\n')) {
    if (entry.find("error:") == std::string::npos && entry.find("error :") == std::string::npos)
      continue;
    std::string_view rest = text::trim(entry);
    // Compilers quote the source, which may itself print an "error:".
    if (source.find(rest) != std::string_view::npos) continue;
    skip_prefix(rest, "error: ");
    BuildError error;
    const bool placed = take_position(rest, error);
    error.message = placed ? message_after_position(rest) : rest;
    if (error.line >= 1 && error.line <= lines.size() && is_in_source(error, source))
      error.source_line = lines[error.line - 1];
    errors.push_back(std::move(error));
  }
  return errors;
}

std::string missing_header(const BuildError& error) {
  const std::string& message = error.message;
  if (const size_t end = message.find(": No such file"); end != std::string::npos)
    return message.substr(0, end);
  if (message.find("file not found") == std::string::npos &&
      message.find("open source file") == std::string::npos)
    return "";
  const size_t open = message.find_first_of("'\"");
  if (open == std::string::npos) return "";
  return message.substr(open + 1, message.find(message[open], open + 1) - open - 1);
}

std::string show_build_error(const BuildError& error) {
  if (!error.line) return "  " + error.message;
  if (error.source_line.empty())
    return fmt::format("  {}:{}: {}", error.file, error.line, error.message);
  // Generated source may be one endless line.
  constexpr size_t window = 100;
  std::string line = error.source_line;
  std::replace_if(
      line.begin(), line.end(), [](char c) { return c == '\t' || c == '\r'; }, ' ');
  const size_t column = std::min<size_t>(error.column ? error.column - 1 : 0, line.size());
  const size_t from = column < window ? 0 : column - window / 2;
  const std::string number = std::to_string(error.line);
  std::string shown = fmt::format("  {} | {}\n  {} | ", number, line.substr(from, window),
                                  std::string(number.size(), ' '));
  if (error.column) shown += std::string(text::width(line.substr(from, column - from)), ' ') + "^ ";
  return shown + error.message;
}

}  // namespace clwhy::diagnose::wrong
