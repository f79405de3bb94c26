#include "kernel/helper/places.hpp"

#include "kernel/helper/units.hpp"

namespace clwhy::kernel {
namespace {

// The struct's member that `expression` is, or is an element of; or null.
const clang::FieldDecl* member_of(const clang::Expr* expression) {
  expression = expression->IgnoreParenImpCasts();
  if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(expression))
    return element->getBase()->IgnoreParenImpCasts()->getType()->isArrayType()
               ? member_of(element->getBase())
               : nullptr;
  const auto* member = llvm::dyn_cast<clang::MemberExpr>(expression);
  return member ? llvm::dyn_cast<clang::FieldDecl>(member->getMemberDecl()) : nullptr;
}

// As they are held by `field`. Those of a whole struct stay with their own members.
Targets in_member(const Targets& targets, const clang::FieldDecl* field) {
  Targets held;
  for (const Target& target : targets)
    held.insert({target.place, target.field ? target.field : field});
  return held;
}

// Those that `expression` gets from an object that holds `targets`. Only another member of the same
// struct is known to hold something else: a cast or a union may view it as any type.
Targets out_of_member(const Targets& targets, const clang::Expr* expression) {
  if (expression->getType()->isRecordType()) return targets;
  const clang::FieldDecl* field = member_of(expression);
  Targets taken;
  for (const Target& target : targets)
    if (!field || !target.field || target.field == field ||
        target.field->getParent() != field->getParent() || field->getParent()->isUnion())
      taken.insert({target.place});
  return taken;
}

}  // namespace

bool add_all(Targets& to, const Targets& more) {
  const size_t before = to.size();
  to.insert(more.begin(), more.end());
  return to.size() != before;
}

Targets joined(Targets some, const Targets& more) {
  add_all(some, more);
  return some;
}

Places::Places(const clang::FunctionDecl& kernel, const std::vector<Parameter>& parameters,
               Held& held)
    : context(&kernel.getASTContext()),
      parameters_(static_cast<Place>(parameters.size())),
      held_(held) {
  for (Place place = 0; place < parameters_; place++) {
    const clang::ParmVarDecl* declaration = kernel.getParamDecl(place);
    facts_.push_back({declaration->getType()});
    if (parameters[place].kind == Parameter::Kind::value) numbers_[declaration] = place;
  }
}

Place Places::place_of(const void* key, const Facts& facts) {
  const auto [found, added] = numbers_.try_emplace(key, static_cast<Place>(facts_.size()));
  if (added) facts_.push_back(facts);
  return found->second;
}

Place Places::place_of(const clang::VarDecl& variable) {
  return place_of(variable.getCanonicalDecl(), {variable.getType(), &variable});
}

Targets Places::targets_of(const clang::Expr* expression) {
  using namespace clang;
  expression = expression->IgnoreParens();
  if (!expression->isGLValue() && expression->getType()->hasFloatingRepresentation()) return {};
  if (const auto* name = dyn_cast<DeclRefExpr>(expression)) {
    const auto* variable = dyn_cast<VarDecl>(name->getDecl());
    return variable ? Targets{{place_of(*variable)}} : Targets();
  }
  if (isa<CompoundLiteralExpr, StringLiteral, PredefinedExpr>(expression))
    return {{place_of(expression, {expression->getType()})}};
  if (isa<UnaryExprOrTypeTraitExpr>(expression)) return {};
  if (isa<CallExpr>(expression)) return results[expression];
  if (const auto* cast = dyn_cast<CastExpr>(expression)) {
    Targets targets = cast->getCastKind() == CK_LValueToRValue ? value_of(cast->getSubExpr())
                                                               : targets_of(cast->getSubExpr());
    if (targets.empty() && cast->getCastKind() == CK_IntegralToPointer) targets.insert({elsewhere});
    return targets;
  }
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(expression))
    return targets_of(element->getBase());
  if (const auto* member = dyn_cast<MemberExpr>(expression))
    return member->isGLValue() ? targets_of(member->getBase())
                               : out_of_member(targets_of(member->getBase()), member);
  if (const auto* lanes = dyn_cast<ExtVectorElementExpr>(expression))
    return targets_of(lanes->getBase());
  if (const auto* unary = dyn_cast<UnaryOperator>(expression)) {
    if (unary->getOpcode() == UO_LNot) return {};
    return unary->isIncrementDecrementOp() && !unary->isGLValue() ? value_of(unary->getSubExpr())
                                                                  : targets_of(unary->getSubExpr());
  }
  if (const auto* binary = dyn_cast<BinaryOperator>(expression))
    return targets_of_operation(*binary);
  if (const auto* choice = dyn_cast<AbstractConditionalOperator>(expression)) {
    if (bool is_true = false; choice->getCond()->getType()->isScalarType() &&
                              choice->getCond()->EvaluateAsBooleanCondition(is_true, *context))
      return targets_of(is_true ? choice->getTrueExpr() : choice->getFalseExpr());
    return joined(targets_of(choice->getTrueExpr()), targets_of(choice->getFalseExpr()));
  }
  if (const auto* shared = dyn_cast<OpaqueValueExpr>(expression))
    return shared->getSourceExpr() ? targets_of(shared->getSourceExpr()) : Targets();
  if (const auto* block = dyn_cast<StmtExpr>(expression)) {
    const auto* last = dyn_cast_or_null<ValueStmt>(block->getSubStmt()->getStmtExprResult());
    return last && last->getExprStmt() ? value_of(last->getExprStmt()) : Targets();
  }
  return targets_of_parts(*expression);
}

Targets Places::targets_of_operation(const clang::BinaryOperator& operation) {
  const clang::Expr *left = operation.getLHS(), *right = operation.getRHS();
  if (operation.isComparisonOp() || operation.isLogicalOp()) return {};
  if (operation.isCommaOp()) return targets_of(right);
  if (operation.isAssignmentOp()) return operation.isGLValue() ? targets_of(left) : value_of(left);
  if (operation.getType()->isPointerType())
    return targets_of(left->getType()->isPointerType() ? left : right);
  return joined(targets_of(left), targets_of(right));
}

// Of an initialiser list, or of anything else that is made of its operands.
Targets Places::targets_of_parts(const clang::Expr& expression) {
  const clang::RecordDecl* record = expression.getType()->getAsRecordDecl();
  std::vector<const clang::FieldDecl*> fields;
  if (record && !record->isUnion() && llvm::isa<clang::InitListExpr>(expression))
    fields.assign(record->field_begin(), record->field_end());
  Targets targets;
  size_t index = 0;
  for (const clang::Stmt* child : expression.children()) {
    if (const auto* part = llvm::dyn_cast_or_null<clang::Expr>(child))
      add_all(targets, in_member(value_of(part), index < fields.size() ? fields[index] : nullptr));
    index++;
  }
  return targets;
}

Targets Places::value_of(const clang::Expr* expression) {
  if (!expression->isGLValue()) return targets_of(expression);
  if (expression->getType()->hasFloatingRepresentation()) return {};
  Targets held;
  for (const Target& object : targets_of(expression)) {
    if (const auto found = held_.find(object.place); found != held_.end())
      add_all(held, found->second);
    const clang::VarDecl* variable =
        object.place == elsewhere ? nullptr : facts_[object.place].variable;
    const bool from_outside = object.place == elsewhere || is_parameter(object.place) ||
                              (variable && is_program_variable(*variable));
    if (from_outside && contains_pointer(expression->getType())) held.insert({elsewhere});
  }
  return out_of_member(held, expression);
}

bool is_program_variable(const clang::VarDecl& variable) {
  return variable.hasGlobalStorage() &&
         variable.getType().getAddressSpace() == clang::LangAS::opencl_global &&
         !variable.getType().isConstant(variable.getASTContext());
}

std::set<Place> Places::reach_of(const std::vector<Targets>& targets) const {
  std::set<Place> reached;
  std::vector<Target> next;
  for (const Targets& some : targets) next.insert(next.end(), some.begin(), some.end());
  for (const auto& [place, held] : held_)
    if (facts_[place].variable && is_program_variable(*facts_[place].variable))
      next.push_back({place});
  while (!next.empty()) {
    const Place place = next.back().place;
    next.pop_back();
    const auto held = held_.find(place);
    if (reached.insert(place).second && held != held_.end())
      next.insert(next.end(), held->second.begin(), held->second.end());
  }
  return reached;
}

void Places::replace(Place place, const Targets& value) {
  if (value.empty()) {
    held_.erase(place);
  } else {
    held_[place] = value;
  }
}

void Places::store(const clang::Expr* object, const Targets& value) {
  const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(object->IgnoreParens());
  const auto* variable = name ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  if (variable && variable->hasLocalStorage() &&
      variable->getType().getAddressSpace() != clang::LangAS::opencl_local)
    return replace(place_of(*variable), value);
  if (value.empty()) return;
  for (const Target& target : targets_of(object))
    if (target.place != elsewhere)
      add_all(held_[target.place], in_member(value, member_of(object)));
}

}  // namespace clwhy::kernel
