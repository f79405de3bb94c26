#include "tune/changed_file.hpp"

#include <algorithm>

#include "tune/diff.hpp"

namespace clwhy::tune {
namespace {

constexpr size_t nowhere = std::string_view::npos;
// Of the source on each side of a change. With less, a host's copy of a loop might match.
constexpr size_t least_context = 200;

// The text that a program may have made of a file, and where the file has each character of it.
struct FileReading {
  std::string text;
  std::vector<std::pair<size_t, size_t>> spans;
  bool is_escaped = false;

  void add(char c, size_t begin, size_t end) {
    text += c;
    spans.emplace_back(begin, end);
  }
};

FileReading plain_reading(std::string_view file, bool drops_returns) {
  FileReading reading;
  for (size_t at = 0; at < file.size(); at++) {
    const size_t begin = at;
    at += drops_returns && file.substr(at, 2) == "\r\n";
    reading.add(file[at], begin, at + 1);
  }
  return reading;
}

// From an opening quote; returns the place of the closing one.
size_t read_literal(std::string_view file, size_t at, FileReading& reading) {
  constexpr std::string_view escapes = "ntr", meanings = "\n\t\r";
  for (const char quote = file[at++]; at < file.size() && file[at] != quote && file[at] != '\n';
       at++) {
    if (file[at] != '\\' || at + 1 == file.size()) {
      reading.add(file[at], at, at + 1);
      continue;
    }
    at += file.substr(at + 1, 2) == "\r\n" ? 2 : 1;
    if (const size_t known = escapes.find(file[at]); file[at] != '\n')
      reading.add(known == nowhere ? file[at] : meanings[known], at - 1, at + 1);
  }
  return at;
}

// The string literals of C or C++, with a NUL between those that the compiler does not join.
FileReading literal_reading(std::string_view file) {
  FileReading reading{.is_escaped = true}, characters;
  for (size_t at = 0; at < file.size(); at++)
    if (file.substr(at, 2) == "//")
      at = std::min(file.find('\n', at), file.size());
    else if (file.substr(at, 2) == "/*")
      at = std::min(file.find("*/", at + 2), file.size()) + 1;
    else if (file.substr(at, 3) == "R\"(")
      at = std::min(file.find(")\"", at), file.size()) + 1;
    else if (file[at] == '"' || file[at] == '\'')
      at = read_literal(file, at, file[at] == '"' ? reading : characters);
    else if (std::string_view(" \t\r\n\\").find(file[at]) == nowhere &&
             !reading.text.ends_with('\0'))
      reading.add('\0', at, at);
  return reading;
}

std::string_view without_margins(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("\xEF\xBB\xBF \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

// What to add to a place in `source` for that in `text`, if one holds the other's part from `begin`
// to `end`.
std::optional<ptrdiff_t> shift_between(std::string_view source, size_t begin, size_t end,
                                       std::string_view text) {
  const size_t first = begin - std::min(begin, least_context);
  // The program may have added text at either end.
  for (const std::string_view part :
       {without_margins(source), without_margins(source.substr(first, end + least_context - first)),
        without_margins(source.substr(first, end - first)),
        without_margins(source.substr(begin, end + least_context - begin))})
    if (const size_t at = text.find(part);
        at != nowhere && at == text.rfind(part) &&
        part.size() >= std::min(least_context, without_margins(source).size()))
      return static_cast<ptrdiff_t>(at) - (part.data() - source.data());
  const std::string_view core = without_margins(text);
  const size_t at = core.empty() ? nowhere : source.find(core);
  if (at == nowhere || at > begin || at + core.size() < end) return std::nullopt;
  return (core.data() - text.data()) - static_cast<ptrdiff_t>(at);
}

// Writes new text as the file has the old text around `at`.
class FileStyle {
 public:
  FileStyle(std::string_view file, const FileReading& reading, size_t at)
      : is_escaped_(reading.is_escaped), line_end_(is_escaped_ ? "\\n" : "\n") {
    const size_t line = reading.text.find('\n', at);
    if (line == nowhere) return;
    const auto [begin, end] = reading.spans[line];
    line_end_ = file.substr(begin, end - begin);
    if (line + 1 == reading.text.size() || !reading.text[line + 1]) return;
    between_lines_ = file.substr(end, reading.spans[line + 1].first - end);
    if (between_lines_.find('/') != nowhere) between_lines_ = "\"\n\"";  // without its comment
  }

  std::string written(std::string_view text, bool line_follows) const {
    std::string result;
    for (const char& c : text) {
      if (c == '\n')
        result.append(line_end_).append(line_follows || &c != &text.back() ? between_lines_ : "");
      else if (is_escaped_ && (c == '"' || c == '\\' || c == '\r'))
        result += {'\\', c == '\r' ? 'r' : c};
      else
        result += c;
    }
    return result;
  }

 private:
  bool is_escaped_;
  std::string_view line_end_, between_lines_;
};

struct TextChange {
  size_t begin = 0, end = 0;  // in the source
  std::string text;
};

// Whole lines, but for what the first change starts with and the last one ends with: the file may
// lack those.
std::vector<TextChange> changes_between(std::string_view source, std::string_view changed) {
  std::vector<TextChange> changes;
  size_t at = 0;
  for (const auto& [mark, line] : edit_script(source, changed)) {
    if (mark != ' ' && (changes.empty() || changes.back().end != at)) changes.push_back({at, at});
    if (mark == '+') changes.back().text += line;
    if (mark != '+') at += line.size();
    if (mark == '-') changes.back().end = at;
  }
  for (TextChange& first = changes.front();
       first.begin + 1 < first.end && first.text.size() > 1 && first.text[0] == source[first.begin];
       first.begin++)
    first.text.erase(0, 1);
  for (TextChange& last = changes.back(); last.begin + 1 < last.end && last.text.size() > 1 &&
                                          last.text.back() == source[last.end - 1];
       last.end--)
    last.text.pop_back();
  return changes;
}

}  // namespace

std::optional<std::string> changed_file(std::string_view contents, std::string_view source,
                                        std::string_view changed) {
  if (source == changed) return std::string(contents);
  const std::vector<TextChange> changes = changes_between(source, changed);
  const size_t begin = changes.front().begin, end = changes.back().end;
  for (const FileReading& reading :
       {literal_reading(contents), plain_reading(contents, false), plain_reading(contents, true)}) {
    const auto shift = shift_between(source, begin, end, reading.text);
    if (!shift || begin + *shift >= reading.text.size() ||
        changes.back().begin + *shift >= reading.text.size() ||
        reading.text.compare(begin + *shift, end - begin, source, begin, end - begin) != 0)
      continue;
    const FileStyle style(contents, reading, begin + *shift);
    std::string result;
    size_t copied = 0;
    for (const TextChange& change : changes) {
      const size_t from = reading.spans[change.begin + *shift].first, last = change.end + *shift;
      result += contents.substr(copied, from - copied);
      result += style.written(change.text, change.begin == change.end);
      // Lines that just go take the start of the next one's literal with them.
      const bool goes_on = last < reading.text.size() && reading.text[last];
      copied = change.begin == change.end       ? from
               : change.text.empty() && goes_on ? reading.spans[last].first
                                                : reading.spans[last - 1].second;
    }
    return result.append(contents.substr(copied));
  }
  return std::nullopt;
}

}  // namespace clwhy::tune
