#include "tune/diff.hpp"

#include <fmt/core.h>

#include <algorithm>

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

}  // namespace

EditScript edit_script(std::string_view old_text, std::string_view new_text) {
  const Lines before = lines_of(old_text), after = lines_of(new_text);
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
  EditScript script;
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

std::string unified_hunks(std::string_view before, std::string_view after) {
  const auto script = edit_script(before, after);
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

}  // namespace clwhy::tune
