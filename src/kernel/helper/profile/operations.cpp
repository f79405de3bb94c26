// What each operator and built-in counts as.
#include "kernel/helper/profile/survey.hpp"

namespace clwhy::kernel::profile {
namespace {

bool is_among(llvm::StringRef name, llvm::StringRef words) {
  return words.contains(" " + name.str() + " ");
}

uint32_t lanes_in(clang::QualType type) {
  const auto* vector = type->getAs<clang::VectorType>();
  return vector ? vector->getNumElements() : 1;
}

Operations arithmetic_on(clang::QualType type, uint32_t count) {
  if (const auto* vector = type->getAs<clang::VectorType>()) type = vector->getElementType();
  Operations operations{};
  operations[type->isSpecificBuiltinType(clang::BuiltinType::Double) ? Operation::doubles
             : type->isRealFloatingType()                            ? Operation::floats
                                                                     : Operation::integers] = count;
  return operations;
}

Operations only(Operation::Kind kind, uint32_t count) {
  Operations operations{};
  operations[kind] = count;
  return operations;
}

Operations division_on(clang::QualType type, uint32_t count, uint32_t divisions) {
  Operations operations = arithmetic_on(type, count);
  operations[Operation::divisions] = divisions;
  return operations;
}

Operations operations_of_call(const clang::CallExpr* call, llvm::StringRef name) {
  if (name.endswith("barrier") || name.startswith("work_group_") || name == "wait_group_events")
    return only(Operation::barriers, 1);
  if (is_atomic_built_in(name)) return only(Operation::atomics, 1);
  if (!call->getNumArgs()) return {};
  const clang::QualType type = call->getArg(0)->getType(), result = call->getType();
  const uint32_t lanes = lanes_in(type), results = lanes_in(result);
  name.consume_front("fast_");
  // Hardware computes these about as fast as it divides.
  if (name.startswith("native_") || name.startswith("half_") || is_among(name, " sqrt rsqrt "))
    return division_on(type, lanes, lanes);
  if (is_among(name, " fma mad mad24 mad_hi mad_sat clamp "))
    return arithmetic_on(result, 2 * results);
  if (is_among(name,
               " min max fmin fmax fdim floor ceil round rint trunc fract degrees radians step abs"
               " abs_diff add_sat sub_sat hadd rhadd mul24 mul_hi rotate popcount clz bitselect "))
    return arithmetic_on(result, results);
  if (name == "mix") return arithmetic_on(result, 3 * results);
  if (name == "smoothstep") return division_on(result, 9 * results, results);
  if (name == "dot") return arithmetic_on(type, 2 * lanes - 1);
  if (name == "cross") return arithmetic_on(type, 9);
  if (name == "length") return division_on(type, 2 * lanes, 1);
  if (is_among(name, " distance normalize ")) return division_on(type, 3 * lanes, 1);
  if (name == "hypot") return division_on(type, 4 * lanes, lanes);
  if (is_among(name,
               " sin cos tan sincos sinpi cospi tanpi asin acos atan atan2 asinpi acospi atanpi"
               " atan2pi sinh cosh tanh asinh acosh atanh exp exp2 exp10 expm1 log log2 log10 log1p"
               " pow pown powr rootn cbrt erf erfc tgamma lgamma fmod remainder remquo "))
    return only(Operation::functions, lanes);
  return {};
}

}  // namespace

llvm::StringRef built_in_called(const clang::Stmt* statement) {
  const auto* call = dyn_cast<clang::CallExpr>(statement);
  return call && call->getDirectCallee() && !check::definition_of_callee(call)
             ? call->getDirectCallee()->getName()
             : "";
}

bool is_atomic_built_in(llvm::StringRef name) {
  return (name.startswith("atomic_") || name.startswith("atom_")) && !name.endswith("fence") &&
         name != "atomic_init" && !name.startswith("atomic_load");
}

const clang::Expr* changed_by(const clang::Stmt* statement) {
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(statement))
    return unary->isIncrementDecrementOp() ? unary->getSubExpr() : nullptr;
  const auto* binary = dyn_cast<clang::BinaryOperator>(statement);
  return binary && binary->isAssignmentOp() ? binary->getLHS() : nullptr;
}

Operations operations_of(const clang::Expr* expression, const clang::ASTContext& ast) {
  if (const llvm::StringRef name = built_in_called(expression); !name.empty())
    return operations_of_call(clang::cast<clang::CallExpr>(expression), name);
  clang::QualType type = expression->getType();
  const auto* binary = dyn_cast<clang::BinaryOperator>(expression);
  if (!binary) return changed_by(expression) ? arithmetic_on(type, lanes_in(type)) : Operations{};
  clang::BinaryOperatorKind kind = binary->getOpcode();
  if (const auto* update = dyn_cast<clang::CompoundAssignOperator>(binary)) {
    kind = clang::BinaryOperator::getOpForCompoundAssignment(kind);
    type = update->getComputationResultType();
  }
  const uint32_t lanes = lanes_in(type);
  if (binary->isComparisonOp()) return only(Operation::comparisons, lanes);
  if (binary->isLogicalOp() || kind == clang::BO_Assign || kind == clang::BO_Comma) return {};
  // A compiler multiplies in place of dividing by a constant integer.
  if ((kind == clang::BO_Div || kind == clang::BO_Rem) &&
      (type->hasFloatingRepresentation() || !binary->getRHS()->isEvaluatable(ast)))
    return division_on(type, lanes, lanes);
  return arithmetic_on(type, lanes);
}

}  // namespace clwhy::kernel::profile
