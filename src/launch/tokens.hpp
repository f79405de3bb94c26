// OpenCL C as tokens. Nothing here expands a macro or decides a condition: only the driver does.
#pragma once

#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace clwhy::detail {

struct Token {
  enum class Kind { identifier, number, quoted, punctuation };

  Kind kind = Kind::punctuation;
  std::string text;
  std::size_t offset = 0;  ///< In the source.
  bool follows_space = false;
  /// Its place in a preprocessor directive, from 1 for the `#`; 0 outside of any.
  std::size_t in_directive = 0;

  bool is(std::string_view other) const { return text == other; }
  bool is_any(std::initializer_list<std::string_view> others) const;
  bool is_identifier() const { return kind == Kind::identifier; }
  /// Whether it is the word after a `#`, and one of `names`.
  bool is_directive(std::initializer_list<std::string_view> names) const {
    return in_directive == 2 && is_any(names);
  }
};

using Tokens = std::vector<Token>;
using Names = std::set<std::string>;

/// Some compilers refuse a byte order mark, and all do once text is put in front of it.
std::string_view without_bom(std::string_view source);

/// Drops comments and line continuations.
Tokens tokenize(std::string_view source);

/// Whether the compiler surely sees the same tokens, and they mean the same wherever they stand:
/// no trigraph, digraph, raw string, `__LINE__`, `__COUNTER__` or saved macro.
bool is_plain_text(std::string_view source);

/// Whether a build may depend on more than this text: on another file, or on the clock.
bool reads_outside(std::string_view source, std::string_view options);

/// Every name that a directive or an option may define or undefine, under any condition.
Names macro_names(const Tokens& source, std::string_view options);

/// C's binding strength of a binary operator, from 1 for `||` to 10 for `*`; 0 for anything else.
int precedence(const Token& token);

/// Splits build options at spaces outside quotes. "-D X" becomes the one word "-DX".
std::vector<std::string> split_options(std::string_view options);

/// The words of `list`, which spaces separate.
std::vector<std::string> words_of(const std::string& list);

inline bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}
inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace clwhy::detail
