// The parsed sources of one program: several if it was linked.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>

#include <map>
#include <string>
#include <vector>

#include "kernel/facts.hpp"

namespace clwhy::kernel {

// Itself, or in an element or a member.
bool contains_pointer(clang::QualType type);

Position position_in(const clang::SourceManager& sources, clang::SourceLocation location);

struct Units {
  std::vector<const clang::ASTContext*> contexts;
  std::map<std::string, const clang::FunctionDecl*> exported;  // definitions that others can call
  std::map<const clang::FunctionDecl*, std::string> broken;    // those with an error, and a clause

  // Of the place where a macro was used, or where its argument was written.
  Position position(const clang::Decl& within, clang::SourceLocation location) const;
  // Null for a function that is only declared, as built-in ones are.
  const clang::FunctionDecl* definition(const clang::FunctionDecl& function) const;
};

// Its name, kind, type and qualifiers; what the kernel does with it stays unknown.
Parameter declared_parameter(const Units& units, const clang::ParmVarDecl& declaration);

// What the kernel, and the functions that it calls, do with the value of a number.
Roles roles_of(const Units& units, const clang::ParmVarDecl& parameter);

// Fills in the features and the parameters' uses. Returns the functions that the kernel runs.
std::vector<const clang::FunctionDecl*> find_uses(const Units& units,
                                                  const clang::FunctionDecl& function,
                                                  Kernel& kernel);

}  // namespace clwhy::kernel
