// OpenCL C as tokens, before and after preprocessing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clwhy::opencl {

struct Token {
  enum class Kind { identifier, number, quoted, punctuation };

  Kind kind = Kind::punctuation;
  std::string text;
  bool starts_line = false;
  bool follows_space = false;
  /// False if it depends on a macro that only the device's compiler knows, such as cl_khr_fp64.
  bool certain = true;

  bool is(std::string_view other) const { return text == other; }
  bool is_identifier() const { return kind == Kind::identifier; }
};

using Tokens = std::vector<Token>;

/// Some compilers refuse a byte order mark, and all do once text is put in front of it.
std::string_view without_bom(std::string_view source);

/// Drops comments, a byte order mark and line continuations.
Tokens tokenize(std::string_view source);

/// C's binding strength of a binary operator, from 1 for `||` to 10 for `*`; 0 for anything else.
int precedence(const Token& token);

struct Preprocessed {
  /// Holds both sides of a condition that cannot be decided. BLOCK_LEN is never expanded.
  Tokens tokens;
  bool complete = true;  ///< False after an #include, or when the expansion grows unreasonably.
  bool defines_block_len = false;  ///< The source itself does, whatever the options say.
};

/// Expands macros and resolves conditions, with the -D and -U of `build_options`.
Preprocessed preprocess(std::string_view source, std::string_view build_options);

/// Splits build options at spaces outside quotes. "-D X" becomes the one word "-DX".
std::vector<std::string> split_options(std::string_view build_options);

}  // namespace clwhy::opencl
