#include "kernel/helper/rewrite/code.hpp"

#include "kernel/helper/built_ins.hpp"
#include "kernel/helper/units.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

bool holds_pointer(QualType type) {
  const clang::Type* element = type->getBaseElementTypeUnsafe();
  const RecordDecl* record = element->getAsRecordDecl();
  return element->isPointerType() ||
         (record && llvm::any_of(record->fields(), [](const FieldDecl* field) {
            return holds_pointer(field->getType());
          }));
}

const Expr* array_before_decay(const Expr* pointer) {
  const auto* decay = dyn_cast<ImplicitCastExpr>(pointer->IgnoreParens());
  return decay && decay->getCastKind() == CK_ArrayToPointerDecay ? decay->getSubExpr() : nullptr;
}

bool jumps_out(const Stmt* tree, bool counts_breaks) {
  if (!tree || is_loop(tree)) return false;
  if (isa<ContinueStmt>(tree) || (counts_breaks && isa<BreakStmt>(tree))) return true;
  return llvm::any_of(tree->children(), [&](const Stmt* child) {
    return jumps_out(child, counts_breaks && !isa<SwitchStmt>(tree));
  });
}

Effects effects_of_built_in(const CallExpr* call) {
  const std::string text = built_in_name(call);
  const StringRef name = text;
  const auto features = features_of_built_in(name);
  Effects effects{.writes = name.startswith("write_"),
                  .asks_position = name.startswith("get_") && !features.empty()};
  effects.synchronizes = (!features.empty() && !effects.asks_position) || is_atomic(call) ||
                         name.contains("fence") || name.contains("pipe") ||
                         name.startswith("enqueue_") || name.startswith("__") ||
                         name.startswith("clock_");
  for (const Expr* argument : call->arguments())
    if (const QualType type = argument->getType(); type->isPointerType())
      effects.writes |= !type->getPointeeType().isConstQualified() && !name.startswith("vload");
  return effects;
}

}  // namespace

bool is_loop(const Stmt* statement) { return isa<ForStmt, WhileStmt, DoStmt>(statement); }
bool has_loop(const Stmt* tree) { return llvm::any_of(all_of_type<Stmt>(tree), is_loop); }
bool breaks_out(const Stmt* tree) { return jumps_out(tree, true); }
bool returns(const Stmt* tree) { return !all_of_type<ReturnStmt>(tree).empty(); }

const Stmt* body_of(const Stmt* loop) {
  if (const auto* counted = dyn_cast<ForStmt>(loop)) return counted->getBody();
  if (const auto* plain = dyn_cast<WhileStmt>(loop)) return plain->getBody();
  return cast<DoStmt>(loop)->getBody();
}

std::vector<const Stmt*> statements_in(const Stmt* statement) {
  if (!isa<CompoundStmt>(statement)) return {statement};
  return {statement->child_begin(), statement->child_end()};
}

const VarDecl* variable_in(const Expr* expression) {
  const auto* reference = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
  return reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
}

bool mentions(const Stmt* tree, const VarDecl* variable) {
  return llvm::any_of(all_of_type<DeclRefExpr>(tree),
                      [&](const DeclRefExpr* it) { return it->getDecl() == variable; });
}

std::string built_in_name(const CallExpr* call) {
  const FunctionDecl* callee = call->getDirectCallee();
  return !callee ? "__block" : callee->getDefinition() ? "" : callee->getNameAsString();
}

bool is_atomic(const CallExpr* call) {
  const std::string name = built_in_name(call);
  return name.starts_with("atomic_") || name.starts_with("atom_");
}

const Expr* pointer_behind(const Expr* lvalue) {
  lvalue = lvalue->IgnoreParens();
  const Expr* base = nullptr;
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(lvalue)) base = element->getBase();
  if (const auto* member = dyn_cast<MemberExpr>(lvalue)) base = member->getBase();
  if (const auto* lane = dyn_cast<ExtVectorElementExpr>(lvalue)) base = lane->getBase();
  if (const auto* unary = dyn_cast<UnaryOperator>(lvalue); unary && unary->getOpcode() == UO_Deref)
    base = unary->getSubExpr();
  if (!base) return nullptr;
  if (const Expr* array = array_before_decay(base)) return pointer_behind(array);
  return base->getType()->isPointerType() ? base : pointer_behind(base);
}

Code::Code(const ASTContext& ast, const FunctionDecl& function, const std::string& source)
    : ast(ast),
      function(function),
      body(cast<CompoundStmt>(function.getBody())),
      text(ast, source, *body),
      parents_(const_cast<CompoundStmt*>(body)) {
  const Units units{{&ast}};
  facts = {units.position(function, function.getLocation()), true};
  for (const ParmVarDecl* parameter : function.parameters()) {
    facts.parameters.push_back(declared_parameter(units, *parameter));
    variables_[parameter];
  }
  find_uses(units, function, facts);
  for (const DeclStmt* statement : all_of_type<DeclStmt>(body))
    for (const Decl* declaration : statement->decls())
      if (const auto* variable = dyn_cast<VarDecl>(declaration)) {
        variables_[variable];
        declarations_[variable] = statement;
      }
  for (const DeclRefExpr* reference : all_of_type<DeclRefExpr>(body)) {
    const auto found = variables_.find(variable_in(reference));
    if (found == variables_.end()) continue;
    const Access access = access_to(reference);
    found->second.references.push_back(reference);
    found->second.escapes |= access.kind == Access::Kind::address;
    if (access.changes()) found->second.changes.push_back(access.operation);
  }
  find_targets();
}

void Code::find_targets() {
  for (const CastExpr* conversion : all_of_type<CastExpr>(body))
    hides_pointers |= conversion->getCastKind() == CK_PointerToIntegral ||
                      conversion->getCastKind() == CK_IntegralToPointer;
  for (auto& [variable, known] : variables_) {
    const QualType type = variable->getType();
    hides_pointers |= type->isPointerType() ? known.escapes || holds_pointer(type->getPointeeType())
                                            : holds_pointer(type);
    if (isa<ParmVarDecl>(variable) ? type->isPointerType()
                                   : !type->isPointerType() && known.escapes)
      known.targets = {variable};
  }
  for (bool grew = true; std::exchange(grew, false);)
    for (auto& [variable, known] : variables_) {
      if (!variable->getType()->isPointerType()) continue;
      std::vector<const Expr*> values = known.changes;
      if (variable->hasInit()) values.push_back(variable->getInit());
      for (const Expr* value : values)
        for (const VarDecl* target : targets_of(value)) grew |= known.targets.insert(target).second;
    }
}

std::set<const VarDecl*> Code::targets_of(const Expr* pointer) const {
  // A number that is loaded on the way, such as an index, says nothing about the target.
  if (!pointer->getType()->isPointerType() && !pointer->isGLValue()) return {};
  if (const auto* reference = dyn_cast<DeclRefExpr>(pointer))
    return about(variable_in(reference)).targets;
  std::set<const VarDecl*> targets;
  for (const Stmt* child : pointer->children())
    if (const auto* part = dyn_cast_or_null<Expr>(child)) targets.merge(targets_of(part));
  return targets;
}

bool Code::is_within(const Stmt* node, const Stmt* tree) const {
  while (node && node != tree) node = direct_parent(node);
  return node;
}

bool Code::is_declared_in(const VarDecl* variable, const Stmt* tree) const {
  return declarations_.contains(variable) && is_within(declarations_.at(variable), tree);
}

bool Code::is_statement(const Expr* expression) const {
  const Stmt* above = parent(expression);
  if (const auto* branch = dyn_cast<IfStmt>(above))
    return !is_within(expression, branch->getCond());
  if (is_loop(above)) return is_within(expression, body_of(above));
  return isa<CompoundStmt, SwitchCase>(above);
}

Access Code::access_to(const Expr* lvalue) const {
  using Kind = Access::Kind;
  const Stmt* above = direct_parent(lvalue);
  if (isa<ParenExpr>(above)) {
    Access outer = access_to(cast<Expr>(above));
    if (outer.whole == above) outer.whole = lvalue;
    return outer;
  }
  if (isa<MemberExpr, ExtVectorElementExpr>(above) ||
      (isa<ArraySubscriptExpr>(above) && lvalue->getType()->isVectorType()))
    return access_to(cast<Expr>(above));
  if (const auto* conversion = dyn_cast<CastExpr>(above)) {
    if (conversion->getCastKind() != CK_ArrayToPointerDecay) return {Kind::read, lvalue};
    const auto* element = dyn_cast<ArraySubscriptExpr>(direct_parent(above));
    return element ? access_to(element) : Access{Kind::address, lvalue};
  }
  if (const auto* binary = dyn_cast<BinaryOperator>(above);
      binary && binary->isAssignmentOp() && binary->getLHS() == lvalue)
    return {binary->isCompoundAssignmentOp() ? Kind::update : Kind::write, lvalue, binary};
  if (const auto* unary = dyn_cast<UnaryOperator>(above))
    return {unary->isIncrementDecrementOp() ? Kind::update : Kind::address, lvalue, unary};
  // as_float(x) has no node for its load.
  return {isa<UnaryExprOrTypeTraitExpr>(above) ? Kind::none
          : isa<AsTypeExpr>(above)             ? Kind::read
                                               : Kind::address,
          lvalue};
}

std::vector<const Expr*> Code::memory_accesses(const Stmt* tree) const {
  std::vector<const Expr*> found;
  for (const Expr* node : all_of_type<Expr>(tree))
    if (const Expr* pointer = isa<ParenExpr>(node) ? nullptr : pointer_behind(node);
        pointer && llvm::is_contained(node->children(), pointer))
      found.push_back(node);
  return found;
}

const Variable& Code::about(const VarDecl* variable) const {
  static const Variable of_the_program;
  const auto found = variables_.find(variable);
  return found == variables_.end() ? of_the_program : found->second;
}

const Expr* Code::only_value(const VarDecl* variable) const {
  const Variable& known = about(variable);
  if (!variable || isa<ParmVarDecl>(variable) || known.escapes) return nullptr;
  if (known.changes.empty()) return variable->getInit();
  const auto* assignment = dyn_cast<BinaryOperator>(known.changes[0]);
  return !variable->hasInit() && known.changes.size() == 1 && assignment &&
                 assignment->getOpcode() == BO_Assign && variable_in(assignment->getLHS()) &&
                 !mentions(assignment->getRHS(), variable)
             ? assignment->getRHS()
             : nullptr;
}

std::set<const VarDecl*> Code::changed_in(const Stmt* tree) const {
  std::set<const VarDecl*> changed;
  for (const DeclRefExpr* reference : all_of_type<DeclRefExpr>(tree))
    if (const VarDecl* variable = variable_in(reference);
        variables_.contains(variable) && access_to(reference).kind >= Access::Kind::write)
      changed.insert(variable);
  return changed;
}

bool Code::depends_on(const Expr* expression, const std::function<bool(const Expr*)>& test) const {
  std::set<const VarDecl*> seen;
  for (std::vector<const Expr*> waiting{expression}; !waiting.empty();) {
    const Expr* value = waiting.back();
    waiting.pop_back();
    for (const Expr* part : all_of_type<Expr>(value)) {
      if (test(part)) return true;
      const VarDecl* variable = variable_in(part);
      if (!variable || !seen.insert(variable).second) continue;
      llvm::append_range(waiting, about(variable).changes);
      waiting.push_back(variable->getInit());
    }
  }
  return false;
}

Effects Code::effects_of(const Stmt* tree) const {
  Effects effects;
  std::set<const FunctionDecl*> seen;
  for (std::vector<const Stmt*> waiting{tree}; !waiting.empty();) {
    const Stmt* code = waiting.back();
    waiting.pop_back();
    for (const Stmt* node : all_of_type<Stmt>(code)) {
      const auto* binary = dyn_cast<BinaryOperator>(node);
      const auto* unary = dyn_cast<UnaryOperator>(node);
      effects.writes |=
          (binary && binary->isAssignmentOp() && pointer_behind(binary->getLHS())) ||
          (unary && unary->isIncrementDecrementOp() && pointer_behind(unary->getSubExpr()));
      const auto* expression = dyn_cast<Expr>(node);
      effects.synchronizes |= isa<AsmStmt, AtomicExpr>(node) ||
                              (expression && expression->getType().isVolatileQualified());
      const auto* call = dyn_cast<CallExpr>(node);
      if (!call) continue;
      if (built_in_name(call).empty()) {
        if (const FunctionDecl* callee = call->getDirectCallee(); seen.insert(callee).second)
          waiting.push_back(callee->getBody());
        continue;
      }
      const Effects more = effects_of_built_in(call);
      effects.writes |= more.writes;
      effects.synchronizes |= more.synchronizes;
      effects.asks_position |= more.asks_position;
    }
  }
  return effects;
}

bool Code::is_pure(const Expr* expression) const {
  const Effects effects = effects_of(expression);
  return !effects.writes && !effects.synchronizes &&
         llvm::none_of(all_of_type<Expr>(expression), [](const Expr* part) {
           const auto* binary = dyn_cast<BinaryOperator>(part);
           const auto* unary = dyn_cast<UnaryOperator>(part);
           return (binary && binary->isAssignmentOp()) ||
                  (unary && unary->isIncrementDecrementOp()) || isa<StmtExpr>(part);
         });
}

std::optional<int64_t> Code::constant(const Expr* expression) const {
  Expr::EvalResult result;
  if (!expression->getType()->isIntegerType() || !expression->EvaluateAsInt(result, ast))
    return std::nullopt;
  const llvm::APSInt& value = result.Val.getInt();
  return value.isSigned() ? value.getSExtValue() : static_cast<int64_t>(value.getZExtValue());
}

std::optional<uint32_t> Code::dimension_of(const Expr* expression, StringRef name) const {
  const auto* call = dyn_cast<CallExpr>(expression);
  if (!call || call->getNumArgs() != 1 || built_in_name(call) != name) return std::nullopt;
  return constant(call->getArg(0));
}

}  // namespace clwhy::kernel::rewrite
