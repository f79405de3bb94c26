// The little of the preprocessor that it takes to learn which files a source may include.
// Conditionals are not evaluated: every directive counts, and every definition of a macro.
#pragma once

#include "record/recorder/support/vector.hpp"

namespace clwhy::recorder::headers {

// The source's directives, one a line, without their `#`, comments or line splices.
String directives_of(std::string_view source);

std::string_view without_leading_space(std::string_view text);

// Removes an identifier, a number, a quoted string or one other character from the front.
std::string_view take_token(std::string_view& text);

class Macros {
 public:
  void define(std::string_view definition);  // what follows #define

  // Adds each text that `operand` can expand to. False if there may be others, for there are too
  // many, or they depend on a macro of the compiler's own.
  bool expansions(std::string_view operand, Vector<String>& results) const;

  bool failed() const { return failed_ || definitions_.failed(); }

 private:
  Vector<String> definitions_;
  bool failed_ = false;
};

}  // namespace clwhy::recorder::headers
