// Follows values backwards from conditions and indexes, whatever the order of the statements.
#include "kernel/helper/profile/survey.hpp"

namespace clwhy::kernel::profile {
namespace {

class SteeringSearch {
 public:
  explicit SteeringSearch(const check::Flow& flow) : flow_(flow) {}

  Steering run() {
    for (size_t before = SIZE_MAX; std::exchange(before, size()) != size();)
      for (const clang::FunctionDecl* function : flow_.functions)
        check::walk(function->getBody(), [&](const clang::Stmt* one) { spread(one, function); });
    return found_;
  }

 private:
  size_t size() const { return found_.expressions.size(); }

  void add(const clang::Stmt* value) {
    const auto* top = clang::dyn_cast_or_null<clang::Expr>(value);
    if (!top || !found_.expressions.insert(top).second) return;
    if (const clang::VarDecl* variable = check::variable_named_by(top)) named_.insert(variable);
    if (top->isLValue())
      for (const uint32_t object : flow_.targets(flow_.origin_of_lvalue(top)))
        found_.objects.insert(object);
    if (const auto* call = dyn_cast<clang::CallExpr>(top)) {
      if (const auto* callee = check::definition_of_callee(call))
        return void(named_.insert(callee));
      for (const clang::Expr* argument : call->arguments())
        if (argument->getType()->isPointerType()) found_.objects.merge(flow_.targets_of(argument));
    }
    for (const clang::Stmt* child : top->children()) add(child);
  }

  bool steers(const check::Targets& targets) const {
    return std::ranges::any_of(targets, [&](uint32_t id) { return found_.objects.contains(id); });
  }

  bool steers(const clang::Expr* place) const {
    place = place->IgnoreParens();
    if (const auto* part = dyn_cast<clang::ExtVectorElementExpr>(place); part && !part->isArrow())
      return steers(part->getBase());
    const clang::VarDecl* variable = check::variable_named_by(place);
    return (variable && named_.contains(variable)) ||
           steers(flow_.targets(flow_.origin_of_lvalue(place)));
  }

  void spread_through_call(const clang::CallExpr* call) {
    const clang::FunctionDecl* callee = check::definition_of_callee(call);
    bool fills_steering = false, takes_memory = false;
    for (const clang::Expr* argument : call->arguments()) {
      const bool is_pointer = argument->getType()->isPointerType();
      takes_memory |= is_pointer || argument->getType()->isImageType();
      fills_steering |= is_pointer && steers(flow_.targets_of(argument));
    }
    for (unsigned i = 0; i < call->getNumArgs(); i++)
      if (callee ? i < callee->getNumParams() && named_.contains(callee->getParamDecl(i))
                 : fills_steering || (takes_memory && call->getArg(i)->getType()->isIntegerType()))
        add(call->getArg(i));
  }

  void spread(const clang::Stmt* statement, const clang::FunctionDecl* function) {
    if (const auto* it = dyn_cast<clang::IfStmt>(statement)) add(it->getCond());
    if (const auto* it = dyn_cast<clang::ForStmt>(statement)) add(it->getCond());
    if (const auto* it = dyn_cast<clang::WhileStmt>(statement)) add(it->getCond());
    if (const auto* it = dyn_cast<clang::DoStmt>(statement)) add(it->getCond());
    if (const auto* it = dyn_cast<clang::SwitchStmt>(statement)) add(it->getCond());
    if (const auto* it = dyn_cast<clang::ArraySubscriptExpr>(statement)) add(it->getIdx());
    if (const auto* call = dyn_cast<clang::CallExpr>(statement)) spread_through_call(call);
    if (const auto* it = dyn_cast<clang::ReturnStmt>(statement); it && named_.contains(function))
      add(it->getRetValue());
    if (const clang::Expr* place = changed_by(statement); place && steers(place)) add(statement);
    if (const auto* value = dyn_cast<clang::Expr>(statement);
        value && value->getType()->isPointerType())
      for (const clang::Stmt* child : value->children())
        if (const auto* part = clang::dyn_cast_or_null<clang::Expr>(child);
            part && part->getType()->isIntegerType() && !isa<clang::UnaryOperator>(value))
          add(part);
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement))
      for (const clang::Decl* declaration : declarations->decls())
        if (const auto* variable = dyn_cast<clang::VarDecl>(declaration);
            variable && named_.contains(variable))
          add(variable->getInit());
  }

  const check::Flow& flow_;
  Steering found_;
  std::set<const clang::Decl*> named_;  // variables, and functions for their results
};

}  // namespace

Steering find_steering(const check::Flow& flow) { return SteeringSearch(flow).run(); }

}  // namespace clwhy::kernel::profile
