// Reads a kernel's own body into formulas: see kernel/formulas.hpp. What it loads, and what the
// functions that it calls return, may be anything.
#pragma once

#include "kernel/helper/check/barriers.hpp"

namespace clwhy::kernel::check {

// An integer; or a pointer or an lvalue, as its offset in bytes in an argument or a variable.
struct Term {
  uint32_t formula = 0;  // 0 if nothing is known
  uint32_t argument = 0;
  uint64_t size = 0;
  uint32_t condition = 0;  // under which it is computed
};
using Terms = std::map<const clang::Expr*, Term>;

// Adds the formulas and conditions to `indexes`.
Terms read_indexes(const Flow& flow, const std::map<const clang::Expr*, Guard>& guards,
                   Indexes& indexes);

}  // namespace clwhy::kernel::check
