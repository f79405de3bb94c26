#include "report/export/csv.hpp"

#include <algorithm>
#include "text/words.hpp"

namespace clwhy::report {
namespace {

bool looks_like_formula(std::string_view text) {
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  while (!text.empty() && static_cast<unsigned char>(text.front()) <= ' ') text.remove_prefix(1);
  // East Asian editions of Excel also honour the full-width forms.
  constexpr std::string_view starts[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  return std::any_of(std::begin(starts), std::end(starts),
                     [text](std::string_view start) { return text.starts_with(start); });
}

}  // namespace

void append_csv_text(std::string& line, std::string_view text, bool may_be_shown) {
  if (may_be_shown) return append_csv_text(line, text::printable(text), false);
  const bool quoted = std::any_of(text.begin(), text.end(), [](unsigned char c) {
    return c < ' ' || c == '"' || c == ',' || c == ';';
  });
  if (quoted) line += '"';
  if (looks_like_formula(text)) line += '\'';
  if (!quoted) {
    line += text;
    return;
  }
  for (const char c : text) line.append(c == '"' ? 2 : 1, c);
  line += '"';
}

void write_csv(const DataTable& table, OutputFile& file) {
  // Without a byte order mark, Excel reads UTF-8 as the local code page.
  const bool is_stream = file.temporary_path().empty();
  std::string lines = is_stream ? "" : "\uFEFF";
  const auto end_line = [&lines] { lines.replace(lines.size() - 1, 1, "\r\n"); };
  for (const Column& column : table.columns) lines.append(column.name) += ',';
  end_line();
  for (size_t row = 0, rows = table.size(); row < rows; row++) {
    for (const Column& column : table.columns) {
      const Cell cell = column.get(row);
      if (const auto* number = std::get_if<int64_t>(&cell)) lines += std::to_string(*number);
      if (const auto text = text_of(cell)) append_csv_text(lines, *text, is_stream);
      lines += ',';
    }
    end_line();
    if (lines.size() < 1 << 16) continue;
    file.write(lines);
    lines.clear();
  }
  file.write(lines);
}

}  // namespace clwhy::report
