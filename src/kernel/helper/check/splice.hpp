// Writing OpenCL C: pieces of the parsed text with parts replaced, and the names of types.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace clwhy::kernel::check {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

// "name(first, ...)"
template <class First, class... Rest>
std::string call_text(const std::string& name, const First& first, const Rest&... rest) {
  return concat(name, "(", first, concat(", ", rest)..., ")");
}

// Expressions that run one after the other, and give the value of the last. Empty ones are left
// out. The parentheses are doubled, or a cast before them could make a vector literal of it.
std::string sequence(const std::vector<std::string>& steps);

struct Span {
  size_t begin = 0, end = 0;
  explicit operator bool() const { return end != 0; }
};

struct Edit {
  Span span;
  std::string text;
};

class Splicer {
 public:
  Splicer(const clang::ASTContext& ast, const std::string& text) : ast_(ast), text_(text) {}

  // Empty for what is not in the text, such as the inside of a built-in macro.
  Span span_of(clang::SourceRange range) const;
  Span span_of(const clang::Stmt* statement) const;
  std::string apply(Span whole, std::vector<Edit> edits) const;

  // With its qualifiers. A struct without a tag gets one, in all that is spliced from then on.
  std::string name_of(clang::QualType type, const std::string& declarator = "");
  // The same for a value of that type.
  std::string value_name_of(clang::QualType type);

 private:
  std::string base_name_of(const clang::Type& type);
  std::string copy(size_t begin, size_t end) const;

  const clang::ASTContext& ast_;
  const std::string& text_;
  std::map<size_t, std::string> tags_;
};

// "__global ", "" for the generic space, and so on.
std::string space_keyword(clang::QualType type);

}  // namespace clwhy::kernel::check
