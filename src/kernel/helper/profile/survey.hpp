// Reads a kernel's outline from its syntax tree, and keeps where each part is in the text.
#pragma once

#include <set>

#include "kernel/helper/check/expand.hpp"
#include "kernel/helper/check/flow.hpp"
#include "kernel/helper/check/splice.hpp"
#include "kernel/outline.hpp"

namespace clwhy::kernel::profile {

using check::concat;
using check::Span;
using clang::dyn_cast;
using clang::isa;
using trace::Space;

struct RegionCode {
  enum Form : uint8_t { function, statement, prefix, expression };
  Form form{};
  Span span;
  const clang::Stmt* owner = nullptr;  // the loop
  Span whole;                          // of the loop, with its pragmas
};

struct AccessCode {
  const clang::Expr* whole = nullptr;
  // An lvalue, or the pointer that a built-in takes. It is empty if there is no address to be had.
  Span span;
  bool is_pointer = false;
  clang::QualType type;  // of what is at the address
  uint32_t lane = 0;     // from 1: a vector's, if `whole` is just that; `span` is then the vector
  Span index;            // of a vload or a vstore,
  uint32_t step = 0;     // and the elements that one of it stands for
  check::Targets targets;
};

struct CallCode {
  const clang::CallExpr* call;
  uint32_t region;
};

// Text to put in place of other text.
struct Substitute {
  uint32_t line = 0;
  check::Edit edit;
};

struct Survey {
  // Throws Refusal.
  Survey(const clang::ASTContext& ast, const check::Expansion& expansion,
         const OutlineRequest& request, const clang::FunctionDecl& kernel);

  Span span_of(const clang::Stmt* statement) const { return splicer.span_of(statement); }
  std::string text_of(Span span) const {
    return expansion.text().substr(span.begin, span.end - span.begin);
  }
  uint32_t bytes_of(clang::QualType type) const;
  uint32_t line_at(size_t offset);

  const clang::ASTContext& ast;
  const check::Expansion& expansion;
  const OutlineRequest& request;
  const check::Flow flow;
  check::Splicer splicer;
  Outline outline;
  std::vector<RegionCode> regions;            // beside the outline's
  std::vector<AccessCode> accesses;           // likewise
  std::vector<uint32_t> flow_objects;         // likewise
  std::vector<CallCode> calls;                // of the program's functions and of built-ins
  std::vector<Substitute> cheaper, narrower;  // for WhatIf::cheapen and single_precision

 private:
  std::map<std::tuple<uint32_t, std::string, uint32_t>, uint32_t> line_numbers_;
};

// The expressions whose values may decide a branch or an address, and the objects that they read.
// A what-if that changed those values would do other work.
struct Steering {
  std::set<const clang::Expr*> expressions;
  check::Targets objects;
};
Steering find_steering(const check::Flow& flow);

// Fills in the regions, the work, the accesses and the calls.
void walk_functions(Survey& survey, const Steering& steering);
// Fills in Access::kept_in.
void find_kept_accesses(Survey& survey);
// Notes a promotion if this is the last double-precision operation of one.
void note_promotion(Survey& survey, const clang::Expr* expression, uint32_t region);

using Operations = std::array<uint32_t, Operation::count>;
// Of the operator or the built-in itself, without its operands.
Operations operations_of(const clang::Expr* expression, const clang::ASTContext& ast);
// Empty for a call of the program's own function.
llvm::StringRef built_in_called(const clang::Stmt* statement);
bool is_atomic_built_in(llvm::StringRef name);
// What an assignment, an increment or a decrement changes; null for anything else.
const clang::Expr* changed_by(const clang::Stmt* statement);

}  // namespace clwhy::kernel::profile
