// -cl-fast-relaxed-math lets the compiler reorder sums, and assume that no value is a NaN or
// infinite. A kernel that tests for those would lose its test.
#include <cmath>
#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {
namespace {

std::string relax_math(Work& work, const RewriteStep&) {
  const Code& code = work.code;
  if (code.ast.getLangOpts().FastRelaxedMath ||
      llvm::none_of(all_of_type<Expr>(code.body), [](const Expr* it) {
        return isa<clang::BinaryOperator, clang::CallExpr>(it) &&
               it->getType()->hasFloatingRepresentation();
      }))
    throw Refusal("");
  for (const char* word : {"isnan", "isinf", "isfinite", "INFINITY", "NAN"})
    if (work.text.all.find(word) != std::string::npos)
      throw Refusal(cat("its program uses ", word));
  work.result.options.emplace_back("-cl-fast-relaxed-math");
  return "build with -cl-fast-relaxed-math";
}

}  // namespace

const Rewrite relaxed_math{.name = "relaxed-math",
                           .title = "-cl-fast-relaxed-math",
                           .role = RewriteOffer::Role::rounding,
                           .apply = relax_math};

}  // namespace clwhy::kernel::rewrite
