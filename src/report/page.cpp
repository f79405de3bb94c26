#include "report/page.hpp"

#include <algorithm>
#include <cstdlib>

#include "os/terminal.hpp"
#include "text/words.hpp"

namespace clwhy::report {

Page::Page(FILE* stream) : stream_(stream) {
  if (!os::is_terminal(stream)) return;
  const char* no_colour = getenv("NO_COLOR");
  const char* terminal = getenv("TERM");
  colour_ = !(no_colour && *no_colour) && !(terminal && std::string_view(terminal) == "dumb");
  if (const size_t columns = os::terminal_columns(stream))
    columns_ = std::clamp<size_t>(columns, 50, 110);
}

size_t Page::lines() const { return std::count(text_.begin(), text_.end(), '\n'); }

void Page::blank() {
  if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
}

void Page::line(const std::vector<Span>& spans) {
  static constexpr const char* codes[] = {"", "1", "2", "1;31", "1;33", "32", "36"};
  for (const Span& span : spans) {
    const bool styled = colour_ && span.style != Style::plain;
    if (styled) text_.append("\x1b[").append(codes[static_cast<int>(span.style)]).append("m");
    text_ += text::printable(span.text);
    if (styled) text_ += "\x1b[0m";
  }
  text_ += '\n';
}

void Page::heading(std::string_view text) {
  blank();
  paragraph(text, "", Style::bold);
}

void Page::paragraph(std::string_view text, std::string_view indent, Style style) {
  for (std::string& wrapped : text::split(text::wrap(text, columns_, indent), '\n'))
    line({{std::move(wrapped), style}});
}

void Page::table(std::string_view alignment, const std::vector<std::vector<std::string>>& rows,
                 std::string_view indent) {
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows)
    for (size_t i = 0; i < row.size(); i++)
      widths.at(i) = std::max(widths.at(i), text::width(text::printable(row[i])));
  for (const auto& row : rows) {
    std::string cells(indent);
    for (size_t i = 0; i < row.size(); i++) {
      const std::string padding(widths[i] - text::width(text::printable(row[i])), ' ');
      cells += (alignment[i] == 'r' ? padding + row[i] : row[i] + padding) + "  ";
    }
    cells.erase(cells.find_last_not_of(' ') + 1);
    line({{cells, &row == rows.data() ? Style::dim : Style::plain}});
  }
}

void say(std::string_view message) {
  Page page(stderr);
  page.line({{std::string(message)}});
  page.print();
}

void Page::print() {
  fwrite(text_.data(), 1, text_.size(), stream_);
  fflush(stream_);
  text_.clear();
}

}  // namespace clwhy::report
