// Writes a copy of a surveyed kernel. Text is put around the program's own, which stays as it is.
#pragma once

#include <functional>

#include "kernel/helper/profile/survey.hpp"

namespace clwhy::kernel::profile {

class Copy {
 public:
  explicit Copy(Survey& survey) : survey_(survey) {}

  // Of two around the same text, the earlier is the outer one.
  void wrap(Span span, std::string before, std::string after = "");
  void replace(Span span, std::string text);
  // Makes an access use the address that `function(arguments, its own address)` gives.
  void redirect(size_t access, const std::string& function, const std::string& arguments);

  // The kernel gets the buffer `clwhy_io`, and each function `clwhy_s`, a pointer to the
  // `clwhy_state` that `runtime` defines, and `clwhy_when`. The prologue fills in the state.
  std::string finish(const std::string& runtime, const std::string& prologue,
                     const std::function<std::string(const CallCode&)>& when);

 private:
  struct Wrap {
    Span span;
    std::string before, after;
  };
  void change_declaration(const clang::FunctionDecl* function);

  Survey& survey_;
  std::vector<Wrap> wraps_;
  std::vector<check::Edit> replacements_;
};

// "global", "local", "constant" or "generic": the end of the name of a function for that access.
std::string space_suffix(const AccessCode& access);

std::string counting_copy(Survey& survey);
// Throws Refusal.
std::string what_if_copy(Survey& survey, const WhatIf& what_if);

}  // namespace clwhy::kernel::profile
