// Where the pointers of a kernel lead, at one point of its run.
//
// A place is a parameter's memory or a variable. Each holds the places that pointers stored in it
// may lead to. Integers are followed too, since they may hold addresses.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

#include <map>
#include <set>
#include <vector>

#include "kernel/facts.hpp"

namespace clwhy::kernel {

using Place = int;  // the kernel's parameters come first
inline constexpr Place elsewhere = -1;

struct Target {
  Place place;
  const clang::FieldDecl* field = nullptr;  // the member of a struct that holds the pointer
  auto operator<=>(const Target&) const = default;
};
using Targets = std::set<Target>;

using Held = std::map<Place, Targets>;

// Returns whether any was new.
bool add_all(Targets& to, const Targets& more);
Targets joined(Targets some, const Targets& more);

bool is_program_variable(const clang::VarDecl& variable);

class Places {
 public:
  struct Facts {
    clang::QualType type;
    const clang::VarDecl* variable = nullptr;
  };

  // `held` is the state at the current point, which the caller exchanges as it follows the paths.
  Places(const clang::FunctionDecl& kernel, const std::vector<Parameter>& parameters, Held& held);

  const Facts& operator[](Place place) const { return facts_[place]; }
  bool is_parameter(Place place) const { return place >= 0 && place < parameters_; }
  Place place_of(const clang::VarDecl& variable);

  // Where the object that `expression` names may lie, or for a plain value what it may point at.
  Targets targets_of(const clang::Expr* expression);
  Targets value_of(const clang::Expr* expression);
  // All that pointers lead to from `targets`, and those themselves.
  std::set<Place> reach_of(const std::vector<Targets>& targets) const;

  void replace(Place place, const Targets& value);
  void store(const clang::Expr* object, const Targets& value);

  const clang::ASTContext* context;               // of the function that is running
  std::map<const clang::Expr*, Targets> results;  // of each call, as it last ran

 private:
  Place place_of(const void* key, const Facts& facts);
  Targets targets_of_operation(const clang::BinaryOperator& operation);
  Targets targets_of_parts(const clang::Expr& expression);

  const Place parameters_;
  Held& held_;
  std::vector<Facts> facts_;
  std::map<const void*, Place> numbers_;
};

}  // namespace clwhy::kernel
