#include "text/words.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <numeric>
#include <utility>

#include "text/secrets.hpp"

#include "os/shell.hpp"
#include "text/paths.hpp"

namespace clwhy::text {
namespace {

// Two letters that changed places count as one slip.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1), above(row.size()), two_above(row.size());
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 0; i < a.size(); i++) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i + 1;
    for (size_t j = 0; j < b.size(); j++) {
      row[j + 1] = std::min({row[j] + 1, above[j + 1] + 1, above[j] + (a[i] != b[j])});
      if (i && j && a[i] == b[j - 1] && a[i - 1] == b[j])
        row[j + 1] = std::min(row[j + 1], two_above[j - 1] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string capitalized(std::string text) {
  const bool names_a_function = text.size() > 2 && text.starts_with("cl") &&
                                std::isupper(static_cast<unsigned char>(text[2]));
  if (!text.empty() && !names_a_function && !text.starts_with("clwhy"))
    text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string_view base_name(std::string_view path) {
  const bool is_unix = path.starts_with('/') && !is_windows_path(path);
  return path.substr(path.find_last_of(is_unix ? "/" : "/\\") + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts)
    joined.append(&part == parts.data() ? "" : separator).append(part);
  return joined;
}

std::string join_and(const std::vector<std::string>& parts) {
  if (parts.size() < 2) return join(parts, "");
  return join({parts.begin(), parts.end() - 1}, ", ") + " and " + parts.back();
}

std::string shell_word(std::string_view word) { return os::quoted_for_shell(word); }

// How many bytes the UTF-8 character at the front has; 0 if there is no valid one.
static size_t character_length(std::string_view text) {
  const auto byte = [&](size_t i) {
    return static_cast<unsigned char>(i < text.size() ? text[i] : 0);
  };
  const size_t length = std::countl_one(byte(0));
  if (length < 2 || length > 4) return length == 0;
  uint32_t code = byte(0) & 0x7FU >> length;
  for (size_t i = 1; i < length; i++) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte(i) & 0x3F);
  }
  constexpr uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  return code >= least[length] && code <= 0x10FFFF && code >> 11 != 0x1B ? length : 0;
}

std::string printable(std::string_view text) {
  std::string shown;
  const auto show_code = [&](unsigned char c) {
    shown += {'\\', 'x', "0123456789abcdef"[c >> 4], "0123456789abcdef"[c & 15]};
  };
  for (size_t i = 0; i < text.size(); i++) {
    const auto c = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
    const size_t length = character_length(text.substr(i));
    if (c == '\r' && next == '\n') continue;
    if (c == '\t')
      shown += ' ';
    else if (c == 0xC2 && next >= 0x80 && next < 0xA0)
      show_code(text[++i]);
    else if ((c < 0x20 && c != '\n') || c == 0x7F || !length)
      show_code(c);
    else
      shown += text.substr(std::exchange(i, i + length - 1), length);
  }
  return shown;
}

std::string masked(std::string text) {
  text.resize(mask_secrets(text));
  return text;
}

std::vector<std::string> masked(const std::vector<std::string>& command) {
  std::string words;
  for (const std::string& word : command) words += word + '\0';
  return split(masked(words), '\0');
}

size_t width(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; });
}

std::string wrap(std::string_view text, size_t columns, std::string_view indent) {
  std::string wrapped;
  for (const std::string& line : split(text, '\n')) {
    if (!line.empty()) wrapped += indent;
    size_t used = 0;
    for (const std::string& word : line.starts_with("  ") ? std::vector{line} : split(line, ' ')) {
      if (used && width(indent) + used + 1 + width(word) > columns) {
        wrapped.append("\n").append(indent);
        used = 0;
      }
      wrapped.append(used ? " " : "").append(word);
      used += (used ? 1 : 0) + width(word);
    }
    wrapped += '\n';
  }
  return wrapped;
}

std::optional<std::string> nearest(std::string_view typed,
                                   const std::vector<std::string>& candidates) {
  const std::string wanted = lower_case(typed.substr(0, 256));
  std::optional<std::string> best;
  size_t best_distance = std::max<size_t>(2, wanted.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    const std::string name = lower_case(candidate);
    size_t distance = edit_distance(wanted, name);
    if (wanted.size() > 2 && name.find(wanted) != std::string::npos)
      distance = std::min<size_t>(distance, 2);
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace clwhy::text
