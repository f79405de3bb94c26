// A GPU's compiler may fuse a product with a sum in another statement, which then rounds once in
// place of twice. Whether it does depends on the code between them, and any rewrite changes that.
// Only equal output can tell, and it tells only of the paths that the compared launches take.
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
  return isa<CallExpr>(value) || llvm::any_of(value->children(), [&](const Stmt* part) {
           return may(dyn_cast_or_null<Expr>(part));
         });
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

void require_same_paths_if_sums_may_fuse(Work& work) {
  const Code& code = work.code;
  if (work.request.is_for_cpu || work.request.may_round ||
      llvm::none_of(all_of_type<BinaryOperator>(code.body),
                    [&](const BinaryOperator* it) { return may_take_in_a_product(code, it); }))
    return;
  const std::string text =
      "the sizes and integer arguments are the recorded ones (others may round otherwise)";
  const Launch& launch = work.request.launches[0];
  std::vector<Condition> all;
  for (uint32_t i = 0; i < std::min<size_t>(launch.arguments.size(), code.function.getNumParams());
       i++)
    if (code.function.getParamDecl(i)->getType()->isIntegerType())
      all.push_back({Condition::Kind::argument_is, {i}, launch.arguments[i].value, text});
  for (uint32_t d = 0; d < launch.range.dimensions; d++)
    all.push_back({Condition::Kind::global_is, {d}, launch.range.global[d], text});
  // Those that vary are left to the comparison on other launches.
  for (const Condition& condition : all)
    if (work.always_holds(condition)) work.require(condition);
}

}  // namespace clwhy::kernel::rewrite
