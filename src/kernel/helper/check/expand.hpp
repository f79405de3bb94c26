// Preprocesses a program as its driver would, and remembers where each token came from.
//
// The rewriter then works on text without macros. Built-in names such as `M_PI`, `CLK_*` and
// `as_float` are left as they are, for the driver to expand.
#pragma once

#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernel/twin.hpp"

namespace clwhy::kernel::check {

// The kernel cannot have a twin. The message is a clause.
class Refusal : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Expansion {
 public:
  // Appends a source. A declaration that an earlier source had, as from a shared header, is left
  // out. Throws Refusal, after noting the macros that it tested.
  void add(const Source& source, const Macros& macros);

  const std::string& text() const { return text_; }
  // The names that conditions tested, of which neither the source nor `macros` says anything.
  const std::set<std::string>& assumed() const { return assumed_; }
  bool mentions(const std::string& identifier) const { return identifiers_.contains(identifier); }

  TwinPlace place_of(size_t offset) const;
  // The tokens in that range, spaced as the user spaced them.
  std::string quote(size_t begin, size_t end) const;
  // Where the top-level declaration that holds this offset starts.
  size_t start_of_declaration(size_t offset) const;

 private:
  friend class ExpandAction;

  struct Token {
    size_t offset, size;
    uint32_t line, column;  // `line` is an index in lines_
    bool follows_space;
  };
  std::vector<Token>::const_iterator token_at(size_t offset) const;
  bool end_declaration();  // false if it was left out

  std::string text_;
  std::vector<Token> tokens_;
  std::vector<TwinPlace> lines_;
  std::vector<size_t> declarations_{0};  // where each starts
  std::map<std::string, uint32_t> unit_of_declaration_;
  std::set<std::string> assumed_, identifiers_;
  uint32_t units_ = 0;
};

}  // namespace clwhy::kernel::check
