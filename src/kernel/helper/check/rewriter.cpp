#include "kernel/helper/check/rewriter.hpp"

namespace clwhy::kernel::check {

using clang::dyn_cast;
using clang::isa;

namespace {

void put_in_order(const clang::Stmt* statement, std::map<const clang::Stmt*, uint32_t>& order) {
  if (!statement || !order.try_emplace(statement, order.size()).second) return;
  for (const clang::Stmt* child : statement->children()) put_in_order(child, order);
  if (const auto* call = dyn_cast<clang::CallExpr>(statement); call && definition_of_callee(call))
    put_in_order(definition_of_callee(call)->getBody(), order);
}

}  // namespace

Rewriter::Rewriter(const clang::ASTContext& ast, const Expansion& expansion,
                   const TwinRequest& request, const clang::FunctionDecl& kernel,
                   bool assumes_finite)
    : ast_(ast),
      expansion_(expansion),
      request_(request),
      assumes_finite_(assumes_finite),
      flow_(ast, kernel),
      guards_(find_guards(ast, flow_)),
      phases_(flow_),
      splicer_(ast, expansion.text()),
      terms_(read_indexes(flow_, guards_, twin_.indexes)) {
  put_in_order(kernel.getBody(), order_);
}

Twin Rewriter::run() {
  describe_objects();
  do {
    garbage_parameters_ = run_.garbage_parameters;
    rewrite_program();
  } while (run_.garbage_parameters.size() > garbage_parameters_.size());
  settle_objects();
  const std::string program = rewrite_program();
  twin_.text = prelude() + program + "\n";
  twin_.follows_addresses = flow_.follows_addresses;
  if (run_.has_lock || (run_.has_atomic && run_.has_fence))
    twin_.flags |= trace::fault_flag::by_atomics;
  return twin_;
}

std::string Rewriter::text_of(const clang::Expr* expression) {
  if (const auto part = scope_.parts.find(expression); part != scope_.parts.end())
    return part->second;
  return scope_.wanted.contains(expression) ? with_descriptor(expression) : rewrite(expression);
}

std::string Rewriter::rewrite(const clang::Expr* expression) {
  if (const auto* cast = dyn_cast<clang::ImplicitCastExpr>(expression);
      cast && cast->getCastKind() == clang::CK_LValueToRValue)
    return load(cast, cast->getSubExpr());
  if (const auto* cast = dyn_cast<clang::CastExpr>(expression);
      cast && cast->getCastKind() == clang::CK_FloatingCast)
    return watch_narrowing(cast);
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expression);
      unary && unary->isIncrementDecrementOp())
    return modify(unary, unary->getSubExpr(), nullptr);
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(expression)) {
    if (binary->isAssignmentOp()) return modify(binary, binary->getLHS(), binary->getRHS());
    if (binary->isEqualityOp()) return watch_test(binary);
  }
  if (const auto* call = dyn_cast<clang::CallExpr>(expression))
    return definition_of_callee(call) ? call_function(call, definition_of_callee(call))
                                      : call_built_in(call);
  // Clang gives `as_float(a[i])` no node for its load.
  if (const auto* cast = dyn_cast<clang::AsTypeExpr>(expression);
      cast && cast->getSrcExpr()->isLValue())
    return splice_with(cast, {{cast->getSrcExpr(), load(cast->getSrcExpr(), cast->getSrcExpr())}});
  // Whatever follows the parentheses of `(float4)(x)` would apply to the vector.
  if (const auto* cast = dyn_cast<clang::CStyleCastExpr>(expression);
      cast && cast->getType()->isVectorType() && splicer_.span_of(cast->getSubExpr()))
    return splice_with(cast, {{cast->getSubExpr(), "(" + text_of(cast->getSubExpr()) + ")"}});
  return watch_result(expression);
}

std::string Rewriter::splice(const clang::Expr* expression) {
  const Span span = splicer_.span_of(expression);
  if (!span) throw Refusal("a built-in macro hides part of an expression");
  std::vector<Edit> edits;
  collect_children(expression, edits);
  return splicer_.apply(span, std::move(edits));
}

std::string Rewriter::splice_with(const clang::Expr* expression,
                                  const std::map<const clang::Expr*, std::string>& parts) {
  for (const auto& [part, text] : parts) scope_.parts[part] = text;
  std::string text = parts.contains(expression) ? parts.at(expression) : splice(expression);
  for (const auto& [part, text] : parts) scope_.parts.erase(part);
  return text;
}

void Rewriter::collect_children(const clang::Stmt* statement, std::vector<Edit>& edits) {
  for (const clang::Stmt* child : statement->children()) {
    const auto* expression = clang::dyn_cast_or_null<clang::Expr>(child);
    if (child && !(expression && collect_condition(statement, expression, edits)))
      collect(child, edits);
  }
}

void Rewriter::collect(const clang::Stmt* statement, std::vector<Edit>& edits) {
  if (const auto* expression = dyn_cast<clang::Expr>(statement)) {
    // A list whose braces were left out has no text of its own.
    const auto* list = dyn_cast<clang::InitListExpr>(expression);
    if (const Span span = splicer_.span_of(expression);
        span && (!list || scope_.parts.contains(list)))
      return edits.push_back({span, text_of(expression)});
  } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
    for (const clang::Decl* declaration : declarations->decls()) {
      const auto* variable = dyn_cast<clang::VarDecl>(declaration);
      if (!variable || !variable->hasInit() || !variable->hasLocalStorage() ||
          variable->getType()->isSamplerT())
        continue;
      const clang::Expr* value = variable->getInit();
      if (flow_.is_holder(variable) && needs_own_descriptor(variable) &&
          !isa<clang::InitListExpr>(value))
        edits.push_back({splicer_.span_of(value), bind(value, descriptor_of_holder(variable))});
      else if (scope_.garbage.contains(variable))
        edits.push_back({splicer_.span_of(value), hand_over(value, scope_.garbage[variable])});
      else
        collect(value, edits);
    }
    return;
  } else if (const auto* result = dyn_cast<clang::ReturnStmt>(statement)) {
    return collect_return(result, edits);
  } else if (const auto* label = dyn_cast<clang::CaseStmt>(statement)) {
    return collect(label->getSubStmt(), edits);
  } else if (const auto* assembly = dyn_cast<clang::AsmStmt>(statement)) {
    for (const clang::Expr* operand : assembly->inputs())
      if (operand->getType()->isPointerType())
        give_up_on(flow_.targets_of(operand), operand, "assembly code");
    for (const clang::Expr* operand : assembly->outputs())
      if (space_of(operand->getType()) != trace::Space::private_)
        give_up_on(flow_.targets(flow_.origin_of_lvalue(operand)), operand, "assembly code");
  }
  collect_children(statement, edits);
}

// Returns whether it has dealt with the expression.
bool Rewriter::collect_condition(const clang::Stmt* owner, const clang::Expr* condition,
                                 std::vector<Edit>& edits) {
  const Span span = isa<clang::Expr>(owner) ? Span{} : splicer_.span_of(condition);
  if (!span) return false;
  if (const auto guard = guards_.find(condition);
      guard != guards_.end() && checks(trace::checks::races)) {
    TwinSite site{.related = barrier_site(guard->second.barriers.front()),
                  .proof = guard->second.proof};
    for (const clang::CallExpr* barrier : guard->second.barriers)
      site.barriers |= barrier_bit(barrier);
    const std::string answer =
        concat(isa<clang::SwitchStmt>(owner) ? "(" : "!!(", condition_text(condition), ")");
    edits.push_back({span, call_text("clwhy_vote", state_name, answer, site.proof == Proof::direct,
                                     run_.votes++, add_site(condition, site))});
    return true;
  }
  // A loop that only counts will end, whatever it loads.
  const auto* counted = dyn_cast<clang::ForStmt>(owner);
  const auto* before = dyn_cast<clang::WhileStmt>(owner);
  const auto* after = dyn_cast<clang::DoStmt>(owner);
  const bool may_spin =
      (before && condition == before->getCond()) || (after && condition == after->getCond()) ||
      (counted && condition == counted->getCond() &&
       !(isa<clang::BinaryOperator>(condition) &&
         clang::cast<clang::BinaryOperator>(condition)->isRelationalOp() && counted->getInc()));
  bool goes_on = true;
  if (!may_spin || (condition->EvaluateAsBooleanCondition(goes_on, ast_) && !goes_on) ||
      !barriers_in(owner).empty()) {
    const auto* branch = dyn_cast<clang::IfStmt>(owner);
    const bool decides = may_spin || (branch && condition == branch->getCond()) ||
                         (counted && condition == counted->getCond());
    if (decides) edits.push_back({span, condition_text(condition)});
    return decides;
  }
  edits.push_back(
      {span, concat("clwhy_may_loop(", state_name, ") && (", condition_text(condition), ")")});
  return true;
}

void Rewriter::collect_return(const clang::ReturnStmt* result, std::vector<Edit>& edits) {
  const clang::Expr* value = result->getRetValue();
  if (scope_.exits.contains(result)) {
    const std::string jump = "goto " + scope_.exits[result];
    edits.push_back({splicer_.span_of(result),
                     value ? concat("do { ", text_of(value), "; ", jump, "; } while (0)") : jump});
  } else if (value && value->getType()->isPointerType() && needs_own_descriptor(scope_.function)) {
    edits.push_back({splicer_.span_of(value), bind(value, concat(state_name, "->returned"))});
  } else if (value && returns_garbage(scope_.function)) {
    edits.push_back(
        {splicer_.span_of(value), hand_over(value, concat(state_name, "->returned_garbage"))});
  } else if (value) {
    collect(value, edits);
  }
}

std::string Rewriter::declare(const std::string& type, const std::string& initializer) {
  std::string name = concat("clwhy_", run_.names++);
  scope_.declarations +=
      concat(type, " ", name, initializer.empty() ? "" : " = ", initializer, "; ");
  return name;
}

// Other types may be declared further down in the function, so their values are kept as bytes.
Rewriter::Value Rewriter::declare_value(clang::QualType type) {
  const std::string name = splicer_.value_name_of(type);
  if (type->isArithmeticType() || type->isVectorType()) return {declare(name), type};
  if (type->isPointerType())
    return {declare(space_keyword(type->getPointeeType()) + "void*"), type};
  const std::string bytes =
      declare(concat("struct __attribute__((aligned(",
                     std::max<int64_t>(4, ast_.getTypeAlignInChars(type).getQuantity()),
                     "))) { uchar bytes[", bytes_of(type), "]; }"));
  return {concat("(*(__private ", name, "*)", bytes, ".bytes)"), type};
}

std::string Rewriter::zero_of(clang::QualType type) {
  return concat("(", splicer_.value_name_of(type), type->isRecordType() ? "){}" : ")0");
}

// A conditional promotes small integers.
std::string Rewriter::cast_to(clang::QualType type, const std::string& text) {
  if (type->isRecordType() || type->isVectorType() || type->isVoidType()) return text;
  return concat("((", splicer_.value_name_of(type), ")", text, ")");
}

uint32_t Rewriter::add_site(const clang::Expr* expression, TwinSite site) {
  constexpr size_t longest_quote = 300;
  if (twin_.sites.size() == Report::most_sites) throw Refusal("it is too large");
  const Span span = splicer_.span_of(expression->IgnoreParenImpCasts());
  site.order = order_[expression];
  site.place = expansion_.place_of(span.begin);
  site.expression = expansion_.quote(span.begin, std::min(span.end, span.begin + longest_quote));
  twin_.sites.push_back(std::move(site));
  return twin_.sites.size() - 1;
}

uint32_t Rewriter::bytes_of(clang::QualType type) const {
  return type->isIncompleteType() ? 1 : ast_.getTypeSizeInChars(type).getQuantity();
}

// The fourth lane of a vector of three may hold anything.
uint32_t Rewriter::used_bytes_of(clang::QualType type) const {
  const auto* vector = type->getAs<clang::VectorType>();
  return vector ? vector->getNumElements() * bytes_of(vector->getElementType()) : bytes_of(type);
}

}  // namespace clwhy::kernel::check
