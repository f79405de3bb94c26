// The conditions that decide whether a work-item reaches a barrier.
#pragma once

#include <map>
#include <vector>

#include "kernel/helper/check/flow.hpp"

namespace clwhy::kernel::check {

// A barrier, or another built-in that a whole work-group must call together.
bool is_collective(const clang::CallExpr* call);

using Barriers = std::vector<const clang::CallExpr*>;

// Those in the functions that it calls too.
Barriers barriers_in(const clang::Stmt* statement);

struct Guard {
  Barriers barriers;
  Proof proof;
};

// By condition.
std::map<const clang::Expr*, Guard> find_guards(const clang::ASTContext& ast, const Flow& flow);

}  // namespace clwhy::kernel::check
