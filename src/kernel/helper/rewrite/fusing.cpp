// A GPU's compiler may fuse a product with a sum in another statement, which then rounds once in
// place of twice. Whether it does depends on the code between them, and any rewrite changes that.
// Equal output cannot rule it out, since it may show on only a few elements, or on other paths.
#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

// The variable that an lvalue is a part of, or the buffers that it may lie in.
std::set<const VarDecl*> owners_of(const Code& code, const Expr* lvalue) {
  if (const Expr* pointer = pointer_behind(lvalue)) return code.targets_of(pointer);
  const std::vector<const DeclRefExpr*> names = all_of_type<DeclRefExpr>(lvalue);
  return {names.empty() ? nullptr : variable_in(names[0])};
}

bool may_be_a_product(const Code& code, const Expr* value, std::set<const VarDecl*>& seen) {
  const auto may = [&](const Expr* it) { return it && may_be_a_product(code, it, seen); };
  value = value->IgnoreParenCasts();
  if (!value->getType()->hasFloatingRepresentation() || value->isEvaluatable(code.ast))
    return false;
  if (value->isGLValue())
    return llvm::any_of(owners_of(code, value), [&](const VarDecl* owner) {
      if (!owner || !seen.insert(owner).second) return false;
      return code.about(owner).escapes || may(owner->getInit()) ||
             llvm::any_of(all_of_type<BinaryOperator>(code.body), [&](const BinaryOperator* it) {
               return it->isAssignmentOp() && owners_of(code, it->getLHS()).contains(owner) &&
                      may(it);
             });
    });
  if (const auto* binary = dyn_cast<BinaryOperator>(value)) {
    const BinaryOperatorKind kind = binary->getOpcode();
    if (kind == BO_Assign || kind == BO_Comma) return may(binary->getRHS());
    return binary->isMultiplicativeOp() || kind == BO_MulAssign || kind == BO_DivAssign;
  }
  if (const auto* call = dyn_cast<CallExpr>(value))
    return !llvm::is_contained(std::initializer_list<StringRef>{"fabs", "fmin", "fmax", "min",
                                                                "max", "clamp", "floor", "ceil"},
                               built_in_name(call)) &&
           !built_in_name(call).starts_with("vload") &&
           !built_in_name(call).starts_with("read_image");
  return llvm::any_of(value->children(),
                      [&](const Stmt* part) { return may(dyn_cast_or_null<Expr>(part)); });
}

bool may_take_in_a_product(const Code& code, const BinaryOperator* sum) {
  // One that is an operand as it is written stays so in every rewrite.
  const auto is_product = [&](const Expr* side) {
    const auto* binary = dyn_cast<BinaryOperator>(side->IgnoreParenNoopCasts(code.ast));
    return binary && binary->getOpcode() == BO_Mul;
  };
  std::set<const VarDecl*> seen;
  return (sum->isAdditiveOp() || sum->getOpcode() == BO_AddAssign ||
          sum->getOpcode() == BO_SubAssign) &&
         !is_product(sum->getLHS()) && !is_product(sum->getRHS()) &&
         (may_be_a_product(code, sum->getLHS(), seen) ||
          may_be_a_product(code, sum->getRHS(), seen));
}

}  // namespace

void refuse_sums_that_may_fuse(const Work& work) {
  if (work.request.is_for_cpu || work.request.may_round) return;
  for (const BinaryOperator* sum : all_of_type<BinaryOperator>(work.code.body))
    if (may_take_in_a_product(work.code, sum))
      throw Refusal(cat("after any change, a GPU's compiler may round the sum at line ",
                        work.text.line_of(sum),
                        " otherwise; --tolerance, such as 1e-6, allows that"));
}

}  // namespace clwhy::kernel::rewrite
