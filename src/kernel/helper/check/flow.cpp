#include "kernel/helper/check/flow.hpp"

#include <algorithm>

#include "kernel/helper/check/expand.hpp"
#include "kernel/helper/units.hpp"

namespace clwhy::kernel::check {
namespace {

using clang::dyn_cast;
using clang::isa;
using trace::Space;

// Images and samplers are followed like pointers.
bool is_followed(clang::QualType type) {
  return type->isPointerType() || type->isImageType() || type->isSamplerT();
}

}  // namespace

void walk(const clang::Stmt* statement, const std::function<void(const clang::Stmt*)>& visit) {
  if (!statement) return;
  visit(statement);
  for (const clang::Stmt* child : statement->children()) walk(child, visit);
}

const clang::FunctionDecl* definition_of_callee(const clang::CallExpr* call) {
  return call->getDirectCallee() ? call->getDirectCallee()->getDefinition() : nullptr;
}

const clang::VarDecl* variable_named_by(const clang::Expr* expression) {
  const auto* name = dyn_cast<clang::DeclRefExpr>(expression->IgnoreParens());
  const auto* variable = name ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  return variable && variable->getDefinition() ? variable->getDefinition() : variable;
}

Space space_of(clang::QualType type) {
  switch (type.getCanonicalType().getAddressSpace()) {
    case clang::LangAS::opencl_global: return Space::global;
    case clang::LangAS::opencl_local: return Space::local;
    case clang::LangAS::opencl_constant: return Space::constant;
    case clang::LangAS::opencl_generic: return Space::unknown;
    default: return Space::private_;
  }
}

Flow::Flow(const clang::ASTContext& ast, const clang::FunctionDecl& kernel)
    : kernel(kernel), ast_(ast) {
  find_functions(&kernel);
  for (const clang::FunctionDecl* function : functions)
    walk(function->getBody(), [&](const clang::Stmt* one) { note_variables(one); });
  add_arguments();
  if (objects.size() > Report::most_objects) throw Refusal("it has too many arrays");
  do {
    has_grown_ = false;
    for (const clang::FunctionDecl* function : functions) {
      for (const clang::ParmVarDecl* parameter : function->parameters())
        if (!is_holder(parameter)) add(escaped, held[parameter]);
      walk(function->getBody(), [&](const clang::Stmt* one) { propagate(one, function); });
    }
  } while (has_grown_);
}

void Flow::find_functions(const clang::FunctionDecl* function) {
  if (std::ranges::count(functions, function)) return;
  functions.push_back(function);
  walk(function->getBody(), [&](const clang::Stmt* statement) {
    if (isa<clang::BlockExpr>(statement)) throw Refusal("it uses blocks");
    if (const auto* call = dyn_cast<clang::CallExpr>(statement)) {
      if (!call->getDirectCallee()) throw Refusal("it uses blocks");
      if (definition_of_callee(call) == &kernel) throw Refusal("it calls itself");
      if (definition_of_callee(call)) find_functions(definition_of_callee(call));
    }
  });
}

void Flow::note_variables(const clang::Stmt* statement) {
  const auto* expression = dyn_cast<clang::Expr>(statement);
  if (!expression) return;
  const auto add_object = [&](const clang::VarDecl* variable) {
    if (variable && object_of_variable.try_emplace(variable, objects.size()).second)
      objects.push_back({variable, false, space_of(variable->getType())});
  };
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expression);
      unary && unary->getOpcode() == clang::UO_AddrOf) {
    address_taken.insert(variable_named_by(unary->getSubExpr()));
    add_object(variable_named_by(unary->getSubExpr()));
  }
  const clang::VarDecl* variable = variable_named_by(expression);
  if (!variable) return;
  const clang::QualType type = variable->getType();
  const Space space = space_of(type);
  if (type->isPointerType() && space_of(type->getPointeeType()) == Space::unknown)
    has_generic_pointers = true;
  if (space == Space::global && !type->isImageType() && !type.isConstQualified())
    throw Refusal("it uses `" + variable->getName().str() +
                  "`, a variable that belongs to the program and that a twin could not share");
  if (!variable->hasLocalStorage() && contains_pointer(type)) escaped.insert(TwinObject::unknown);
  if (type->isSamplerT() ? variable->hasInit()
                         : type->isArrayType() || type->isRecordType() || space != Space::private_)
    add_object(variable);
}

void Flow::add_arguments() {
  for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
    const clang::QualType type = parameter->getType();
    if (contains_pointer(type->isPointerType() ? type->getPointeeType() : type))
      follows_addresses = true;
    if (!is_followed(type)) continue;
    held[parameter] = {static_cast<uint32_t>(objects.size())};
    objects.push_back(
        {parameter, true, type->isPointerType() ? space_of(type->getPointeeType()) : Space::image});
  }
}

void Flow::add(Targets& to, const Targets& more) {
  for (const uint32_t object : more) has_grown_ |= to.insert(object).second;
}

void Flow::assign(const clang::VarDecl* variable, const clang::Expr* value) {
  if (is_followed(value->getType()))
    add(is_holder(variable) ? held[variable] : escaped, targets_of(value));
}

void Flow::propagate(const clang::Stmt* statement, const clang::FunctionDecl* function) {
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
    for (const clang::Decl* declaration : declarations->decls())
      if (const auto* variable = dyn_cast<clang::VarDecl>(declaration);
          variable && variable->hasInit())
        assign(variable, variable->getInit());
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(statement)) {
    if (binary->getOpcode() == clang::BO_Assign)
      assign(variable_named_by(binary->getLHS()), binary->getRHS());
  } else if (const auto* list = dyn_cast<clang::InitListExpr>(statement)) {
    for (const clang::Expr* element : list->inits())
      if (element) assign(nullptr, element);
  } else if (const auto* result = dyn_cast<clang::ReturnStmt>(statement)) {
    if (result->getRetValue() && result->getRetValue()->getType()->isPointerType())
      add(held[function], targets_of(result->getRetValue()));
  } else if (const auto* call = dyn_cast<clang::CallExpr>(statement)) {
    const clang::FunctionDecl* callee = definition_of_callee(call);
    for (unsigned i = 0; callee && i < std::min(callee->getNumParams(), call->getNumArgs()); i++)
      if (is_followed(call->getArg(i)->getType()))
        add(held[callee->getParamDecl(i)], targets_of(call->getArg(i)));
  } else if (const auto* cast = dyn_cast<clang::CastExpr>(statement)) {
    const clang::Expr* from = cast->getSubExpr();
    if (cast->getCastKind() == clang::CK_PointerToIntegral) assign(nullptr, from);
    if (!cast->getType()->isPointerType()) return;
    const clang::QualType pointee = cast->getType()->getPointeeType();
    if (isa<clang::ExplicitCastExpr>(cast) && space_of(pointee) == Space::unknown)
      has_generic_pointers = true;
    if (cast->getCastKind() == clang::CK_IntegralToPointer) {
      if (!pointer_within(from) && space_of(pointee) != Space::private_ &&
          space_of(pointee) != Space::local)
        has_grown_ |= !std::exchange(follows_addresses, true);
      add(recast, targets_of(cast));
    } else if (from->getType()->isPointerType() &&
               !ast_.hasSameUnqualifiedType(pointee, from->getType()->getPointeeType())) {
      add(recast, targets_of(from));
    }
  }
}

bool Flow::is_holder(const clang::VarDecl* variable) const {
  return variable && is_followed(variable->getType()) && variable->hasLocalStorage() &&
         (variable->getType()->isImageType() || space_of(variable->getType()) == Space::private_) &&
         !address_taken.contains(variable);
}

// The one pointer that an integer is an offset from, or a rounding of.
const clang::Expr* Flow::pointer_within(const clang::Expr* integer) const {
  integer = integer->IgnoreParens();
  if (const auto* cast = dyn_cast<clang::CastExpr>(integer))
    return cast->getCastKind() == clang::CK_PointerToIntegral ? cast->getSubExpr()
           : cast->getCastKind() == clang::CK_LValueToRValue  ? nullptr
                                                              : pointer_within(cast->getSubExpr());
  const auto* binary = dyn_cast<clang::BinaryOperator>(integer);
  if (!binary) return nullptr;
  const clang::Expr *left = pointer_within(binary->getLHS()),
                    *right = pointer_within(binary->getRHS());
  if (binary->getOpcode() == clang::BO_Add) return left && right ? nullptr : left ? left : right;
  if (binary->getOpcode() == clang::BO_Sub) return right ? nullptr : left;
  const auto mask = binary->getRHS()->getIntegerConstantExpr(ast_);
  return binary->getOpcode() == clang::BO_And && mask && mask->isSignBitSet() ? left : nullptr;
}

Origin Flow::origin_of_pointer(const clang::Expr* pointer) const {
  pointer = pointer->IgnoreParens();
  const auto value_of = [&](const clang::Expr* lvalue) -> Origin {
    const clang::VarDecl* variable = variable_named_by(lvalue);
    if (variable && variable->getType()->isSamplerT() && variable->hasInit())
      return {Origin::variable, lvalue->IgnoreParens(), variable};
    if (is_holder(variable)) return {Origin::holder, pointer, variable};
    return {pointer->getType()->isPointerType() ? Origin::memory : Origin::unknown, pointer};
  };
  if (const auto* cast = dyn_cast<clang::CastExpr>(pointer)) {
    const clang::Expr* from = cast->getSubExpr();
    switch (cast->getCastKind()) {
      case clang::CK_ArrayToPointerDecay: return origin_of_lvalue(from);
      case clang::CK_LValueToRValue: return value_of(from);
      case clang::CK_NullToPointer: return {Origin::null};
      case clang::CK_IntegralToPointer:
        return pointer_within(from) ? origin_of_pointer(pointer_within(from))
                                    : Origin{Origin::memory, pointer};
      default: return is_followed(from->getType()) ? origin_of_pointer(from) : Origin{};
    }
  }
  if (variable_named_by(pointer)) return value_of(pointer);
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(pointer)) {
    if (binary->isAssignmentOp()) return value_of(binary->getLHS());
    const bool is_left = !binary->isCommaOp() && binary->getLHS()->getType()->isPointerType();
    return origin_of_pointer(is_left ? binary->getLHS() : binary->getRHS());
  }
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(pointer))
    return unary->getOpcode() == clang::UO_AddrOf ? origin_of_lvalue(unary->getSubExpr())
                                                  : value_of(unary->getSubExpr());
  if (isa<clang::ConditionalOperator>(pointer)) return {Origin::choice, pointer};
  if (const auto* call = dyn_cast<clang::CallExpr>(pointer)) {
    if (definition_of_callee(call)) return {Origin::call, pointer, definition_of_callee(call)};
    if (call->getDirectCallee()->getName().startswith("to_"))
      return origin_of_pointer(call->getArg(0));
  }
  if (isa<clang::MemberExpr>(pointer)) return {Origin::memory, pointer};  // of a returned struct
  return {};
}

Origin Flow::origin_of_lvalue(const clang::Expr* lvalue) const {
  lvalue = lvalue->IgnoreParens();
  if (const clang::VarDecl* variable = variable_named_by(lvalue))
    return object_of_variable.contains(variable) && !variable->getType()->isIncompleteType()
               ? Origin{Origin::variable, lvalue, variable}
               : Origin{};
  const clang::Expr* base = nullptr;
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue)) base = member->getBase();
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue)) base = element->getBase();
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(lvalue)) base = unary->getSubExpr();
  if (!base) return {};
  return base->getType()->isPointerType() ? origin_of_pointer(base) : origin_of_lvalue(base);
}

Targets Flow::targets(const Origin& origin) const {
  switch (origin.kind) {
    case Origin::unknown: return {TwinObject::unknown};
    case Origin::null: return {TwinObject::null};
    case Origin::variable:
      return {object_of_variable.at(clang::cast<clang::VarDecl>(origin.declaration))};
    case Origin::holder:
    case Origin::call:
      return held.contains(origin.declaration) ? held.at(origin.declaration) : Targets{};
    case Origin::choice: {
      const auto* choice = clang::cast<clang::ConditionalOperator>(origin.expression);
      Targets both = targets_of(choice->getTrueExpr());
      both.merge(targets_of(choice->getFalseExpr()));
      return both;
    }
    case Origin::memory: return targets_in_memory(origin.expression->getType()->getPointeeType());
  }
  return {};
}

Targets Flow::targets_in_memory(clang::QualType pointee) const {
  const Space space = space_of(pointee);
  const auto fits = [&](Space other) {
    return space == other || (space == Space::unknown && other != Space::constant);
  };
  const bool from_host = follows_addresses && fits(Space::global);
  Targets found;
  if (from_host) found.insert(TwinObject::allocation);
  if (escaped.contains(TwinObject::unknown)) found.insert(TwinObject::unknown);
  for (uint32_t id = TwinObject::first; id < objects.size(); id++)
    if (fits(objects[id].space) &&
        (escaped.contains(id) || (from_host && objects[id].space == Space::global)))
      found.insert(id);
  if (found.size() > 1 || from_host) found.insert(TwinObject::searched);
  return found;
}

std::optional<uint32_t> Flow::sampler_bits(uint32_t object) const {
  const clang::VarDecl* variable = objects[object].variable;
  if (!variable || !variable->hasInit()) return std::nullopt;
  const auto bits = variable->getInit()->IgnoreImpCasts()->getIntegerConstantExpr(ast_);
  return bits ? std::optional<uint32_t>(bits->getZExtValue()) : std::nullopt;
}

}  // namespace clwhy::kernel::check
