// The source as the user wrote it, with its macros and comments, and edits to it.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>

#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace clwhy::kernel::rewrite {

// The rewrite cannot be shown to be valid, or cannot be written. The message is a clause, and empty
// if the kernel just has nothing of the kind.
class Refusal : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class... Parts>
std::string cat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}
std::string joined(const std::vector<std::string>& parts, const std::string& separator);
// "`a`, `b` or `c`"
std::string listed(std::vector<std::string> names, const std::string& last_word);

struct Span {
  size_t begin = 0, end = 0;

  bool holds(size_t offset) const { return offset >= begin && offset < end; }
  auto operator<=>(const Span&) const = default;
};

class Edits {
 public:
  // A macro may expand its argument many times, so the same edit may come again.
  void replace(Span span, std::string text);
  void insert(size_t offset, std::string text) { replace({offset, offset}, std::move(text)); }
  bool empty() const { return edits_.empty(); }
  // That part of `source`, with the edits. Refuses if they overlap or lie outside it.
  std::string applied(const std::string& source, Span part) const;
  // The same with just the edits inside it, which are then forgotten.
  std::string take(const std::string& source, Span part);

 private:
  std::vector<std::pair<Span, std::string>> edits_;
};

class SourceText {
 public:
  SourceText(const clang::ASTContext& ast, const std::string& all, const clang::Stmt& body);

  // None for what is only a part of a macro's body, or lies in a header.
  std::optional<Span> find(clang::SourceRange range) const;
  Span span(clang::SourceRange range) const;  // refuses in those cases
  Span span(const clang::Expr* expression) const { return span(expression->getSourceRange()); }
  // With its semicolon, and the pragma before a loop.
  Span statement(const clang::Stmt* statement) const;

  std::string of(Span span) const { return all.substr(span.begin, span.end - span.begin); }
  std::string of(const clang::Expr* expression) const { return of(span(expression)); }
  // On one line and cut short, for a message.
  std::string quoted(const clang::Expr* expression) const;
  unsigned line_of(const clang::Stmt* statement) const;

  std::string margin_at(size_t offset) const;  // the white space that its line starts with
  bool starts_line(size_t offset) const;
  // Moves all lines but the first in by one level.
  std::string indented(const std::string& lines) const;
  // `first`, on a line of its own, and then the margin for what was at `offset`.
  std::string line_before(size_t offset, const std::string& first) const;
  bool has_conditionals(Span span) const;  // any directive but a pragma

  // The name of a variable's type, or of its elements' type, as written and without qualifiers.
  std::string type_name(const clang::VarDecl& variable, bool of_target = false) const;
  std::string type_name(clang::QualType type) const;

  const std::string& all;
  std::string level;        // of indentation
  std::string body_margin;  // of the kernel's statements
  size_t first_line = 0;    // where a new first line of the kernel goes; start it with a newline
  bool braces_on_own_line = false;

 private:
  size_t after_token(size_t offset, clang::tok::TokenKind kind) const;

  const clang::ASTContext& ast_;
  const clang::SourceManager& sources_;
};

}  // namespace clwhy::kernel::rewrite
