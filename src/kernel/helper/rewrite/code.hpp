// A kernel's syntax tree, with what rewrites ask about it: who assigns a variable, where a pointer
// comes from, and what a call does.
#pragma once

#include <clang/AST/ParentMap.h>

#include <functional>
#include <map>
#include <set>

#include "kernel/facts.hpp"
#include "kernel/helper/rewrite/source_text.hpp"

namespace clwhy::kernel::rewrite {

using clang::Expr;
using clang::Stmt;
using clang::VarDecl;
using llvm::cast;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;
using llvm::isa;

// Every node of that type in a tree, parents first.
template <class Node>
std::vector<const Node*> all_of_type(const Stmt* root) {
  std::vector<const Node*> found;
  for (std::vector<const Stmt*> waiting{root}; !waiting.empty();) {
    const Stmt* node = waiting.back();
    waiting.pop_back();
    if (!node) continue;
    if (const auto* wanted = dyn_cast<Node>(node)) found.push_back(wanted);
    const size_t before = waiting.size();
    waiting.insert(waiting.end(), node->child_begin(), node->child_end());
    std::reverse(waiting.begin() + static_cast<ptrdiff_t>(before), waiting.end());
  }
  return found;
}

bool is_loop(const Stmt* statement);
bool has_loop(const Stmt* tree);
const Stmt* body_of(const Stmt* loop);
// Those of a block, or else the one.
std::vector<const Stmt*> statements_in(const Stmt* statement);
// Whether a `break` or `continue` in it leads out of it.
bool breaks_out(const Stmt* tree);
bool returns(const Stmt* tree);

const VarDecl* variable_in(const Expr* expression);  // if it is nothing but one
bool mentions(const Stmt* tree, const VarDecl* variable);
// The name of the built-in function that it calls; empty for one of the program's own.
std::string built_in_name(const clang::CallExpr* call);
bool is_atomic(const clang::CallExpr* call);
// The pointer that an lvalue is reached through; null for a variable or a part of one.
const Expr* pointer_behind(const Expr* lvalue);

// What is done with an lvalue, or with the member or element of it that is picked.
struct Access {
  enum class Kind : uint8_t { none, read, write, update, address };
  Kind kind{};
  const Expr* whole = nullptr;      // with what is picked
  const Expr* operation = nullptr;  // the assignment, increment or decrement

  bool changes() const { return kind == Kind::write || kind == Kind::update; }
};

struct Variable {
  std::vector<const clang::DeclRefExpr*> references;
  std::vector<const Expr*> changes;  // see Access::operation; its initial value is none
  bool escapes = false;              // its address is taken
  std::set<const VarDecl*> targets;  // of a pointer: the parameters and arrays it may point into
};

struct Effects {
  bool writes = false;         // to memory through a pointer, or to an image
  bool synchronizes = false;   // barriers, fences, atomics, volatile memory, or printing
  bool asks_position = false;  // it calls a work-item function
};

class Code {
 public:
  Code(const clang::ASTContext& ast, const clang::FunctionDecl& function,
       const std::string& source);

  // Past parentheses and implicit casts; null at the top.
  const Stmt* parent(const Stmt* node) const {
    return parents_.getParentIgnoreParenImpCasts(const_cast<Stmt*>(node));
  }
  const Stmt* direct_parent(const Stmt* node) const { return parents_.getParent(node); }
  bool is_within(const Stmt* node, const Stmt* tree) const;
  bool is_declared_in(const VarDecl* variable, const Stmt* tree) const;
  bool is_statement(const Expr* expression) const;  // its value is not used

  Access access_to(const Expr* lvalue) const;
  // Each subscript, dereference and arrow that goes through a pointer.
  std::vector<const Expr*> memory_accesses(const Stmt* tree) const;
  const Variable& about(const VarDecl* variable) const;
  // The one value that a local variable is ever given, if that is so.
  const Expr* only_value(const VarDecl* variable) const;
  std::set<const VarDecl*> changed_in(const Stmt* tree) const;  // or whose address is taken there
  std::set<const VarDecl*> targets_of(const Expr* pointer) const;
  // Whether `test` holds for a part of it, or of any value that one of its variables is given.
  bool depends_on(const Expr* expression, const std::function<bool(const Expr*)>& test) const;

  Effects effects_of(const Stmt* tree) const;  // with those of the functions that it calls
  bool is_pure(const Expr* expression) const;  // evaluating it twice, or never, changes nothing
  std::optional<int64_t> constant(const Expr* expression) const;
  // The dimension, if it is a call of this work-item function with a constant one.
  std::optional<uint32_t> dimension_of(const Expr* expression, llvm::StringRef function) const;

  const clang::ASTContext& ast;
  const clang::FunctionDecl& function;
  const clang::CompoundStmt* const body;
  const SourceText text;
  Kernel facts;
  bool hides_pointers = false;  // in integers, structs or arrays, so `targets` may lack some

 private:
  void find_targets();

  clang::ParentMap parents_;
  std::map<const VarDecl*, Variable> variables_;
  std::map<const VarDecl*, const Stmt*> declarations_;
};

}  // namespace clwhy::kernel::rewrite
