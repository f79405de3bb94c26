// Which values are the same in all lanes, which step evenly from lane to lane, and which vary.
#include <clang/Basic/SourceManager.h>

#include <cmath>
#include "kernel/helper/rewrite/lanes.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

// Between the program's own work-items. A longer one, as in a hash, may wrap from lane to lane.
constexpr int64_t longest_stride = 16;
constexpr int64_t largest_small_number = 1 << 20;

Shape with_stride(int64_t stride, bool is_index = false) { return {stride, is_index && stride}; }

Shape sum_of(Shape one, Shape other, int sign = 1) {
  Shape sum = one.stride && other.stride ? with_stride(*one.stride + sign * *other.stride)
                                         : Shape::varying();
  sum.is_modular = sum.stride.value_or(0) && (one.is_modular || other.is_modular);
  return sum;
}

Shape uniform_if(bool is_uniform) { return is_uniform ? Shape() : Shape::varying(); }

}  // namespace

Lanes::Lanes(Work& work, const RewriteStep& step, LaneStyle style)
    : work(work),
      code(work.code),
      dimension(step.dimension),
      width(step.factor),
      style(style),
      counter(work.new_name("lane")) {
  for (const ParmVarDecl* parameter : code.function.parameters())
    note(parameter, Shape());  // refuses one whose address is taken
}

Shape Lanes::shape_of(const VarDecl* variable) const {
  const auto found = shapes_.find(variable);
  return found == shapes_.end() ? Shape() : found->second;
}

void Lanes::note(const VarDecl* variable, Shape shape) {
  if (code.about(variable).escapes && !variable->getType().isConstant(code.ast))
    shape = Shape::varying();
  const auto [known, is_new] = shapes_.try_emplace(variable, shape);
  if (shape.stride != known->second.stride) shape = Shape::varying();
  shape.is_index &= known->second.is_index;
  shape.is_modular |= shape.stride && known->second.is_modular;
  has_changed |= is_new || shape != known->second;
  known->second = shape;
  if (!shape.stride && isa<ParmVarDecl>(variable))
    throw Refusal(cat("it changes its parameter `", variable->getNameAsString(), "`"));
}

bool Lanes::is_vector(const VarDecl* variable) const {
  return style == LaneStyle::vectors && is_varying(variable) && !code.about(variable).escapes &&
         !vector_type(variable->getType()).empty();
}

Shape Lanes::shape_of_address(const Expr* lvalue) const {
  lvalue = lvalue->IgnoreParens();
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(lvalue);
      element && element->getBase()->getType()->isPointerType())
    return sum_of(shape_of(element->getBase()), shape_of(element->getIdx()));
  if (const auto* unary = dyn_cast<UnaryOperator>(lvalue); unary && unary->getOpcode() == UO_Deref)
    return shape_of(unary->getSubExpr());
  return uniform_if(shape_of(lvalue).is_uniform());
}

Shape Lanes::shape_of_conversion(const CastExpr* conversion) const {
  const Expr* operand = conversion->getSubExpr();
  const Shape shape = shape_of(operand);
  const QualType to = conversion->getType(), from = operand->getType();
  if (!shape.stride || shape.is_uniform() || conversion->getCastKind() == CK_LValueToRValue)
    return shape;
  if (to->isPointerType() && from->isPointerType())
    return code.ast.hasSameUnqualifiedType(to->getPointeeType(), from->getPointeeType())
               ? shape
               : Shape::varying();
  if (!to->isIntegerType() || !from->isIntegerType() || code.ast.getTypeSize(to) < 32)
    return Shape::varying();
  // If a number wraps between two lanes, a wider one has no stride.
  const bool is_exact = shape.is_index || (from->isSignedIntegerType() && !shape.is_modular);
  return is_exact || code.ast.getTypeSize(to) <= code.ast.getTypeSize(from) ? shape
                                                                            : Shape::varying();
}

Shape Lanes::shape_of_operation(const BinaryOperator* operation) const {
  Shape shape = stride_of_operation(operation);
  const auto merged = static_cast<int64_t>(work.result.change.divisor[dimension]);
  const int64_t own_stride = (std::abs(shape.stride.value_or(0)) + merged - 1) / merged;
  if (own_stride > longest_stride) return Shape::varying();
  widest_stride = std::max<uint64_t>(widest_stride, own_stride);
  if (!shape.stride.value_or(0) || shape.is_index) return shape;
  // An id plus an `int` is unsigned only by its type.
  for (const Expr* side : {operation->getLHS(), operation->getRHS()}) {
    const Shape own = shape_of(side);
    const QualType written = side->IgnoreParenImpCasts()->getType();
    shape.is_modular |= own.is_modular ||
                        (written->isUnsignedIntegerType() && code.ast.getTypeSize(written) >= 32 &&
                         (own.is_uniform() || code.ast.getTypeSize(written) == 32));
  }
  return shape;
}

Shape Lanes::stride_of_operation(const BinaryOperator* operation) const {
  const Expr *left = operation->getLHS(), *right = operation->getRHS();
  Shape one = shape_of(left), other = shape_of(right);
  if (one.is_uniform() && other.is_uniform()) return {};
  const BinaryOperatorKind kind =
      operation->isCompoundAssignmentOp()
          ? BinaryOperator::getOpForCompoundAssignment(operation->getOpcode())
          : operation->getOpcode();
  if (one.is_uniform() && (kind == BO_Add || kind == BO_Mul)) {
    std::swap(one, other);
    std::swap(left, right);
  }
  // A macro's value must not find its way into the new text, since the user may change it.
  const Expr* literal = right->IgnoreParenImpCasts();
  const std::optional<int64_t> number =
      isa<IntegerLiteral>(literal) &&
              !code.ast.getSourceManager().isMacroBodyExpansion(
                  code.ast.getSourceManager().getTopMacroCallerLoc(literal->getBeginLoc()))
          ? code.constant(right)
          : std::nullopt;
  const bool is_small = number && std::abs(*number / 2) < largest_small_number / 2;
  if (!one.stride || !other.stride) return Shape::varying();
  if (kind == BO_Add)
    return with_stride(*one.stride + *other.stride, one.is_index && is_small && *number >= 0);
  if (kind == BO_Sub) return sum_of(one, other, -1);
  if (kind == BO_Mul && is_small)
    return with_stride(*one.stride * *number, one.is_index && *number > 0);
  if (kind == BO_Shl && is_small && *number >= 0 && *number < 16)
    return with_stride(*one.stride * (1 << *number), one.is_index);
  return Shape::varying();
}

Shape Lanes::shape_of(const Expr* expression) const {
  expression = expression->IgnoreParens();
  if (isa<DeclRefExpr>(expression)) return shape_of(variable_in(expression));
  if (isa<UnaryExprOrTypeTraitExpr>(expression)) return {};
  if (code.dimension_of(expression, "get_global_id") == dimension) return {1, true};
  if (const auto* opaque = dyn_cast<OpaqueValueExpr>(expression))
    return uniform_if(opaque->getSourceExpr() && shape_of(opaque->getSourceExpr()).is_uniform());
  if (const auto* conversion = dyn_cast<CastExpr>(expression))
    return shape_of_conversion(conversion);
  if (const auto* operation = dyn_cast<BinaryOperator>(expression))
    return shape_of_operation(operation);
  if (const auto* unary = dyn_cast<UnaryOperator>(expression)) {
    if (unary->getOpcode() == UO_AddrOf) return shape_of_address(unary->getSubExpr());
    if (unary->getOpcode() == UO_Minus) return sum_of({}, shape_of(unary->getSubExpr()), -1);
  }
  // A load from one address gives all lanes one value, since work-items do not race.
  return uniform_if(llvm::all_of(expression->children(), [&](const Stmt* part) {
    return !part || (isa<Expr>(part) && shape_of(cast<Expr>(part)).is_uniform());
  }));
}

Shape Lanes::shape_after(const Expr* assignment) const {
  const auto* binary = dyn_cast<BinaryOperator>(assignment);
  const Expr* target = binary ? binary->getLHS() : cast<UnaryOperator>(assignment)->getSubExpr();
  const Shape value = binary ? shape_of(binary->getRHS()) : Shape();
  if (!variable_in(target)) return uniform_if(shape_of(target).is_uniform() && value.is_uniform());
  Shape shape = !binary                            ? shape_of(target)
                : binary->getOpcode() == BO_Assign ? value
                                                   : shape_of_operation(binary);
  // Step by step, it may get anywhere.
  if (shape.stride.value_or(0) && !code.only_value(variable_in(target))) {
    shape.is_index = false;
    shape.is_modular |= target->getType()->isUnsignedIntegerType();
  }
  if (const auto* compound = dyn_cast<CompoundAssignOperator>(assignment);
      compound && compound->getComputationResultType()->isFloatingType())
    return uniform_if(shape.is_uniform());
  return shape;
}

}  // namespace clwhy::kernel::rewrite
