// Which objects each pointer of a kernel may point into, whatever the order of its statements.
//
// Pointers that are kept in memory, or turned into integers, are all taken together: one that is
// loaded may be any that was stored.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "kernel/twin.hpp"

namespace clwhy::kernel::check {

using Targets = std::set<uint32_t>;  // indexes in Twin::objects

// What a pointer was made from, with all casts and arithmetic taken away.
struct Origin {
  enum Kind {
    unknown,
    null,
    variable,  // `expression` names the variable that it points into
    holder,    // the value of `declaration`, a pointer variable whose address is never taken
    choice,    // `expression` is a conditional
    call,      // `expression` calls `declaration`
    memory,    // `expression` takes it from memory, or from an integer
  };
  Kind kind = unknown;
  const clang::Expr* expression = nullptr;
  const clang::Decl* declaration = nullptr;
};

// Visits a statement and all that is in it.
void walk(const clang::Stmt* statement, const std::function<void(const clang::Stmt*)>& visit);
// The definition of the function that a call calls; null for a built-in.
const clang::FunctionDecl* definition_of_callee(const clang::CallExpr* call);
const clang::VarDecl* variable_named_by(const clang::Expr* expression);
trace::Space space_of(clang::QualType type);

class Flow {
 public:
  // Throws Refusal.
  Flow(const clang::ASTContext& ast, const clang::FunctionDecl& kernel);

  Origin origin_of_pointer(const clang::Expr* pointer) const;
  Origin origin_of_lvalue(const clang::Expr* lvalue) const;
  Targets targets(const Origin& origin) const;
  Targets targets_of(const clang::Expr* pointer) const {
    return targets(origin_of_pointer(pointer));
  }
  bool is_holder(const clang::VarDecl* variable) const;
  // The addressing bits of a sampler that is a constant.
  std::optional<uint32_t> sampler_bits(uint32_t object) const;

  const clang::FunctionDecl& kernel;
  std::vector<const clang::FunctionDecl*> functions;  // that it may call, and itself
  // By object: a parameter of the kernel stands for what it points at if `is_argument`.
  struct Object {
    const clang::VarDecl* variable = nullptr;
    bool is_argument = false;
    trace::Space space{};
  };
  std::vector<Object> objects{TwinObject::first};
  std::map<const clang::VarDecl*, uint32_t> object_of_variable;
  std::map<const clang::Decl*, Targets> held;  // by holders, and returned by functions
  Targets escaped;                             // to memory
  std::set<const clang::VarDecl*> address_taken;
  Targets recast;                  // seen through a pointer of another type
  bool follows_addresses = false;  // a pointer may come from the host's data
  bool has_generic_pointers = false;

 private:
  void find_functions(const clang::FunctionDecl* function);
  void note_variables(const clang::Stmt* statement);
  void add_arguments();
  void propagate(const clang::Stmt* statement, const clang::FunctionDecl* function);
  void assign(const clang::VarDecl* variable, const clang::Expr* value);
  void add(Targets& to, const Targets& more);
  Targets targets_in_memory(clang::QualType pointee) const;
  const clang::Expr* pointer_within(const clang::Expr* integer) const;

  const clang::ASTContext& ast_;

  bool has_grown_ = false;
};

}  // namespace clwhy::kernel::check
