// A literal such as 0.5 is a double, and makes the floats around it doubles too. This rounds
// otherwise.
#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

bool is_double(QualType type) { return type->isSpecificBuiltinType(BuiltinType::Double); }

// Whether it is part of arithmetic with floats, and with no double that the user asked for.
bool widens_floats(const Code& code, const Expr* literal) {
  const Expr* whole = literal;
  while (const auto* above = dyn_cast<Expr>(code.direct_parent(whole))) {
    if (!is_double(above->getType()) && !isa<CompoundAssignOperator>(above)) break;
    whole = above;
  }
  const std::vector<const Expr*> parts = all_of_type<Expr>(whole);
  return llvm::any_of(parts,
                      [](const Expr* it) {
                        return it->getType()->isSpecificBuiltinType(BuiltinType::Float);
                      }) &&
         llvm::none_of(parts, [](const Expr* it) {
           return is_double(it->getType()) && (it->isGLValue() || isa<ExplicitCastExpr>(it));
         });
}

std::string use_float_literals(Work& work, const RewriteStep&) {
  std::vector<std::string> examples;
  for (const FloatingLiteral* literal : all_of_type<FloatingLiteral>(work.code.body)) {
    const auto span = work.text.find(literal->getSourceRange());
    if (!span || !is_double(literal->getType()) || !widens_floats(work.code, literal)) continue;
    const std::string written = work.text.of(*span);
    examples.push_back(isDigit(written[0]) || written[0] == '.' ? written + "f"
                                                                : "(float)" + written);
    work.edits.replace(*span, examples.back());
  }
  if (examples.empty()) throw Refusal("");
  return cat("use single-precision literals, such as `", examples[0], "`");
}

}  // namespace

const Rewrite single_precision{.name = "single-precision",
                               .title = "single-precision literals",
                               .role = RewriteOffer::Role::rounding,
                               .apply = use_float_literals};

}  // namespace clwhy::kernel::rewrite
