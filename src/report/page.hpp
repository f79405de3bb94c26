// Text for a terminal: wrapped, coloured only where colour is wanted, and free of any control
// characters that a trace may hold.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

namespace clwhy::report {

enum class Style { plain, bold, dim, red, yellow, green, cyan };

struct Span {
  std::string text;
  Style style = Style::plain;
};

class Page {
 public:
  // Takes its width and colour from the stream; NO_COLOR turns colour off.
  explicit Page(FILE* stream);

  size_t columns() const { return columns_; }
  size_t lines() const;  // added so far
  void blank();          // never two in a row, nor one at the top
  void line(const std::vector<Span>& spans);
  void heading(std::string_view text);
  void paragraph(std::string_view text, std::string_view indent = "", Style style = Style::plain);

  // The first row is the header. `alignment` has an l or r for each column.
  void table(std::string_view alignment, const std::vector<std::vector<std::string>>& rows,
             std::string_view indent = "  ");

  const std::string& text() const { return text_; }
  void print();  // writes all that was added, at once

 private:
  FILE* stream_;
  size_t columns_ = 100;
  bool colour_ = false;
  std::string text_;
};

void say(std::string_view message);  // one line, on stderr

}  // namespace clwhy::report
