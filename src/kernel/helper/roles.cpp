// Follows a number or an image through casts, variables and calls, to the operations that use it.
#include <clang/AST/Expr.h>
#include <clang/AST/ParentMap.h>

#include <set>

#include "kernel/helper/built_ins.hpp"
#include "kernel/helper/units.hpp"

namespace clwhy::kernel {
namespace {

class RoleFinder {
 public:
  explicit RoleFinder(const Units& units) : units_(units) {}

  void follow(const clang::VarDecl* variable) {
    const auto* function =
        llvm::dyn_cast_or_null<clang::FunctionDecl>(variable->getParentFunctionOrMethod());
    if (!function || !function->getBody() || !followed_.insert(variable).second) return;
    const clang::ParentMap parents(function->getBody());
    for (std::vector<const clang::Stmt*> left{function->getBody()}; !left.empty();) {
      const clang::Stmt* statement = left.back();
      left.pop_back();
      for (const clang::Stmt* child : statement->children())
        if (child) left.push_back(child);
      if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(statement);
          name && name->getDecl() == variable)
        while (passes_on(parents.getParent(statement), statement))
          statement = parents.getParent(statement);
    }
  }

  Roles roles;

 private:
  // Notes what `user` does with `value`, and says whether that is its own value too.
  bool passes_on(const clang::Stmt* user, const clang::Stmt* value) {
    using namespace clang;
    if (!user) return false;
    if (const auto* cast = dyn_cast<CastExpr>(user)) {
      roles.as_number |= cast->getCastKind() == CK_IntegralToFloating;
      return true;
    }
    if (const auto* choice = dyn_cast<ConditionalOperator>(user)) return value != choice->getCond();
    if (const auto* unary = dyn_cast<UnaryOperator>(user)) {
      roles.as_bits |= unary->getOpcode() == UO_Not || unary->getOpcode() == UO_AddrOf;
      roles.as_number |= unary->isIncrementDecrementOp();
      return unary->getOpcode() == UO_Minus || unary->getOpcode() == UO_Plus;
    }
    if (const auto* binary = dyn_cast<BinaryOperator>(user)) note_operation(*binary, value);
    if (const auto* call = dyn_cast<CallExpr>(user)) note_call(*call, value);
    if (const auto* declarations = dyn_cast<DeclStmt>(user))
      for (const Decl* declaration : declarations->decls())
        if (const auto* copy = dyn_cast<VarDecl>(declaration); copy && copy->getInit() == value)
          follow(copy);
    if (const auto* list = dyn_cast<InitListExpr>(user)) {
      roles.as_bits |= list->getType()->isUnionType();
      return list->getType()->isVectorType();
    }
    roles.as_bits |= isa<AsTypeExpr>(user);
    roles.as_number |= isa<ArraySubscriptExpr>(user);
    return isa<ParenExpr, CompoundLiteralExpr>(user);
  }

  void note_operation(const clang::BinaryOperator& operation, const clang::Stmt* value) {
    using namespace clang;
    using Operator = BinaryOperator;
    if (operation.getOpcode() == BO_Assign && value == operation.getRHS()) {
      const Expr* target = operation.getLHS()->IgnoreParens();
      if (const auto* member = dyn_cast<MemberExpr>(target))
        roles.as_bits |= member->getBase()->getType()->isUnionType();
      if (const auto* name = dyn_cast<DeclRefExpr>(target); name && isa<VarDecl>(name->getDecl()))
        follow(cast<VarDecl>(name->getDecl()));
    }
    const BinaryOperatorKind kind =
        operation.isCompoundAssignmentOp()
            ? Operator::getOpForCompoundAssignment(operation.getOpcode())
            : operation.getOpcode();
    roles.as_bits |= Operator::isBitwiseOp(kind) || Operator::isShiftOp(kind);
    roles.as_number |= Operator::isMultiplicativeOp(kind) || Operator::isAdditiveOp(kind) ||
                       Operator::isRelationalOp(kind);
    roles.as_factor |= kind == BO_Mul;
  }

  void note_call(const clang::CallExpr& call, const clang::Stmt* value) {
    const clang::FunctionDecl* callee = call.getDirectCallee();
    if (!callee) return;
    const unsigned index = std::find(call.arg_begin(), call.arg_end(), value) - call.arg_begin();
    if (const clang::FunctionDecl* definition = units_.definition(*callee)) {
      if (index < definition->getNumParams()) follow(definition->getParamDecl(index));
      return;
    }
    const std::string name = callee->getNameAsString();
    if (index == 0 && (name.starts_with("read_image") || name.starts_with("write_image")))
      roles.pixels |= name.ends_with("ui")  ? Roles::unsigned_integers
                      : name.ends_with('i') ? Roles::signed_integers
                                            : Roles::floats;
    const bool multiplies = index < 2 && is_one_of(name, {"mul24", "mad24", "mad", "fma"});
    roles.as_bits |= is_one_of(name, {"rotate", "popcount", "clz", "ctz", "bitselect", "upsample"});
    roles.as_number |= multiplies || is_one_of(name, {"mad24", "min", "max", "clamp", "abs"}) ||
                       name.starts_with("convert_float") || name.starts_with("convert_double");
    roles.as_factor |= multiplies;
  }

  const Units& units_;
  std::set<const clang::VarDecl*> followed_;
};

}  // namespace

Roles roles_of(const Units& units, const clang::ParmVarDecl& parameter) {
  RoleFinder finder(units);
  finder.follow(&parameter);
  return finder.roles;
}

}  // namespace clwhy::kernel
