#include "kernel/helper/check/indexes.hpp"

namespace clwhy::kernel::check {
namespace {

using clang::dyn_cast;
using clang::isa;
using VariableSet = std::set<const clang::VarDecl*>;

// Those that it uses for more than their value.
void add_changed(const clang::Stmt* statement, VariableSet& changed) {
  if (!statement) return;
  if (const auto* load = dyn_cast<clang::ImplicitCastExpr>(statement);
      load && load->getCastKind() == clang::CK_LValueToRValue &&
      variable_named_by(load->getSubExpr()))
    return;
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(statement); name && variable_named_by(name))
    changed.insert(variable_named_by(name));
  for (const clang::Stmt* child : statement->children()) add_changed(child, changed);
}

VariableSet changed_by(std::initializer_list<const clang::Stmt*> statements) {
  VariableSet changed;
  for (const clang::Stmt* statement : statements) add_changed(statement, changed);
  return changed;
}

bool mentions_any(const clang::Expr* expression, const VariableSet& variables) {
  bool found = false;
  walk(expression, [&](const clang::Stmt* part) {
    const auto* name = dyn_cast<clang::DeclRefExpr>(part);
    found |= name && variables.contains(variable_named_by(name));
  });
  return found;
}

// The operands of a chain of `&&` or of commas.
std::vector<const clang::Expr*> parts_of(const clang::Expr* expression,
                                         clang::BinaryOperatorKind between) {
  if (!expression) return {};
  const auto* binary = dyn_cast<clang::BinaryOperator>(expression->IgnoreParens());
  if (!binary || binary->getOpcode() != between) return {expression->IgnoreParens()};
  std::vector<const clang::Expr*> parts = parts_of(binary->getLHS(), between);
  llvm::append_range(parts, parts_of(binary->getRHS(), between));
  return parts;
}

// Goes through each statement once. A loop's body starts without what the loop changes.
class IndexReader {
 public:
  IndexReader(const Flow& flow, const std::map<const clang::Expr*, Guard>& guards, Indexes& out)
      : ast_(flow.kernel.getASTContext()), flow_(flow), guards_(guards), out_(out) {
    for (const clang::ParmVarDecl* parameter : flow.kernel.parameters()) {
      const uint32_t index = parameter->getFunctionScopeIndex();
      if (parameter->getType()->isPointerType())
        set(parameter, {constant(0), index + 1});
      else if (is_number(parameter->getType()))
        set(parameter, {make({.kind = Formula::argument, .figure = index}, parameter->getType())});
    }
  }

  void run(const clang::Stmt* statement) {
    if (!statement) return;
    if (const auto* expression = dyn_cast<clang::Expr>(statement)) {
      read(expression);
    } else if (isa<clang::CompoundStmt, clang::AttributedStmt>(statement)) {
      for (const clang::Stmt* child : statement->children()) run(child);
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
      for (const clang::Decl* declaration : declarations->decls())
        if (const auto* variable = dyn_cast<clang::VarDecl>(declaration))
          set(variable, variable->hasInit() ? read(variable->getInit()) : Term{});
    } else if (const auto* branch = dyn_cast<clang::IfStmt>(statement)) {
      choose(branch->getCond(), branch->getThen(), branch->getElse());
    } else if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) {
      run(loop->getInit());
      repeat(loop->getCond(), loop->getBody(), loop->getInc());
    } else if (const auto* loop = dyn_cast<clang::WhileStmt>(statement)) {
      repeat(loop->getCond(), loop->getBody(), nullptr);
    } else if (const auto* loop = dyn_cast<clang::DoStmt>(statement)) {
      repeat(nullptr, loop->getBody(), nullptr, loop->getCond());
    } else {
      now_.has_left |= isa<clang::ReturnStmt, clang::BreakStmt, clang::ContinueStmt>(statement);
      forget(changed_by({statement}));
    }
  }

  Terms terms;

 private:
  struct State {
    std::map<const clang::VarDecl*, Term> variables;
    uint32_t condition = 0;
    bool has_left = false;
  };

  static bool is_number(clang::QualType type) {
    return type->isIntegerType() && !type->isBooleanType();
  }

  // Equal values get one formula, so that a condition on one holds for the other.
  uint32_t make(Formula formula, clang::QualType type = {}) {
    if (!type.isNull()) {
      formula.bits = ast_.getIntWidth(type);
      formula.is_signed = type->isSignedIntegerOrEnumerationType();
    }
    const bool is_function = formula.kind != Formula::any && formula.kind != Formula::either &&
                             formula.kind < Formula::rising;
    if (is_function && !made_.try_emplace(formula, out_.formulas.size()).second)
      return made_[formula];
    out_.formulas.push_back(formula);
    const auto is_uniform = [&](uint32_t operand) { return !operand || is_uniform_[operand]; };
    is_uniform_.push_back(formula.kind != Formula::any && formula.kind != Formula::either &&
                          formula.kind != Formula::global_id && formula.kind != Formula::local_id &&
                          is_uniform(formula.a) && is_uniform(formula.b) && is_uniform(formula.c));
    return out_.formulas.size() - 1;
  }
  uint32_t constant(int64_t value) { return make({.kind = Formula::constant, .figure = value}); }
  Term or_any(Term term, clang::QualType type) {
    return !term.formula && is_number(type) ? Term{make({}, type)} : term;
  }
  Term converted(Term term, clang::QualType type) {
    return term.formula && is_number(type) ? Term{make({Formula::converted, term.formula}, type)}
                                           : Term{};
  }
  Term moved(Term address, uint32_t count, int64_t step) {
    if (!address.formula || !count) return {};
    address.formula =
        make({Formula::sum, address.formula, make({Formula::product, count, constant(step)})});
    return address;
  }
  int64_t size_of(clang::QualType type) const {
    return type->isIncompleteType() ? 1 : ast_.getTypeSizeInChars(type).getQuantity();
  }

  void set(const clang::VarDecl* variable, Term value) {
    const clang::QualType type = variable->getType();
    if ((is_number(type) || type->isPointerType()) && variable->hasLocalStorage() &&
        space_of(type) == trace::Space::private_ && !flow_.address_taken.contains(variable))
      now_.variables[variable] = or_any(value, type);
  }
  void forget(const VariableSet& variables) {
    for (const clang::VarDecl* variable : variables) set(variable, {});
  }

  Term read(const clang::Expr* expression) {
    Term term = compute(expression);
    if (!expression->isLValue()) term = or_any(term, expression->getType());
    term.condition = now_.condition;
    return terms[expression] = term;
  }

  Term compute(const clang::Expr* expression) {
    if (const auto* inner = dyn_cast<clang::ParenExpr>(expression))
      return read(inner->getSubExpr());
    if (const clang::VarDecl* variable = variable_named_by(expression))
      return variable->getType()->isIncompleteType()
                 ? Term{}
                 : Term{constant(0), 0, static_cast<uint64_t>(size_of(variable->getType()))};
    if (const auto* cast = dyn_cast<clang::CastExpr>(expression)) return compute_cast(cast);
    if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expression)) {
      const Term base = read(element->getBase());
      return moved(base, read(element->getIdx()).formula, size_of(element->getType()));
    }
    if (const auto* member = dyn_cast<clang::MemberExpr>(expression))
      return moved(read(member->getBase()),
                   constant(static_cast<int64_t>(ast_.getFieldOffset(member->getMemberDecl()) / 8)),
                   1);
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(expression)) {
      const Term operand = read(unary->getSubExpr());
      if (unary->getOpcode() == clang::UO_Deref || unary->getOpcode() == clang::UO_AddrOf)
        return operand;
      if (unary->getOpcode() == clang::UO_Minus)
        return combine(clang::BO_Sub, {constant(0)}, operand, unary->getType());
      if (unary->isIncrementDecrementOp()) forget(changed_by({unary}));
      return {};
    }
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(expression))
      return compute_binary(binary);
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expression);
        choice && choice->getCond()->getType()->isScalarType())
      return choose(choice->getCond(), choice->getTrueExpr(), choice->getFalseExpr());
    if (const auto* call = dyn_cast<clang::CallExpr>(expression)) return compute_call(call);
    if (isa<clang::InitListExpr, clang::CompoundLiteralExpr, clang::ExtVectorElementExpr,
            clang::AsTypeExpr>(expression))
      for (const clang::Stmt* child : expression->children()) run(child);
    else
      forget(changed_by({expression}));
    return if_constant(expression);
  }

  Term if_constant(const clang::Expr* expression) {
    clang::Expr::EvalResult result;
    if (!is_number(expression->getType()) || !expression->EvaluateAsInt(result, ast_)) return {};
    return converted({constant(result.Val.getInt().getExtValue())}, expression->getType());
  }

  Term compute_cast(const clang::CastExpr* cast) {
    const clang::Expr* from = cast->getSubExpr();
    const Term operand = read(from);
    switch (cast->getCastKind()) {
      case clang::CK_LValueToRValue: {
        const auto found = now_.variables.find(variable_named_by(from));
        return found != now_.variables.end() ? found->second : if_constant(cast);
      }
      case clang::CK_IntegralCast: return converted(operand, cast->getType());
      case clang::CK_NoOp:
      case clang::CK_ArrayToPointerDecay:
      case clang::CK_AddressSpaceConversion: return operand;
      case clang::CK_BitCast: return cast->getType()->isPointerType() ? operand : Term{};
      default: return {};
    }
  }

  Term compute_binary(const clang::BinaryOperator* binary) {
    const clang::Expr *left = binary->getLHS(), *right = binary->getRHS();
    if (binary->isLogicalOp() && binary->getType()->isScalarType()) {
      const bool is_and = binary->getOpcode() == clang::BO_LAnd;
      choose(left, is_and ? right : nullptr, is_and ? nullptr : right);
      return {};
    }
    Term first = read(left), second = read(right);
    if (binary->isCommaOp()) return second;
    if (!binary->isAssignmentOp()) {
      if (right->getType()->isPointerType()) {
        if (left->getType()->isPointerType()) return {};
        std::swap(first, second);
      }
      return combine(binary->getOpcode(), first, second, binary->getType());
    }
    const clang::VarDecl* variable = variable_named_by(left);
    if (!now_.variables.contains(variable)) return {};
    if (const auto* update = dyn_cast<clang::CompoundAssignOperator>(binary)) {
      const clang::QualType type = update->getComputationResultType();
      const auto kind = clang::BinaryOperator::getOpForCompoundAssignment(update->getOpcode());
      const Term old = now_.variables[variable];
      second = type->isPointerType() ? combine(kind, old, second, type)
                                     : converted(combine(kind, converted(old, type), second, type),
                                                 update->getType());
    }
    set(variable, second);
    return now_.variables[variable];
  }

  Term combine(clang::BinaryOperatorKind operation, Term left, Term right, clang::QualType type) {
    if (!left.formula || !right.formula) return {};
    if (type->isPointerType())
      return moved(left, right.formula,
                   (operation == clang::BO_Sub ? -1 : 1) * size_of(type->getPointeeType()));
    if (!is_number(type)) return {};
    const auto of = [&](Formula::Kind kind, uint32_t other) {
      return Term{make({kind, left.formula, other}, type)};
    };
    switch (operation) {
      case clang::BO_Add: return of(Formula::sum, right.formula);
      case clang::BO_Sub: return of(Formula::difference, right.formula);
      case clang::BO_Mul: return of(Formula::product, right.formula);
      case clang::BO_Div: return of(Formula::quotient, right.formula);
      case clang::BO_Rem: return of(Formula::remainder, right.formula);
      case clang::BO_And: return of(Formula::masked, right.formula);
      case clang::BO_Shl: return of(Formula::shifted_left, right.formula);
      case clang::BO_Shr: return of(Formula::shifted_right, right.formula);
      default: return {};
    }
  }

  Term compute_call(const clang::CallExpr* call) {
    static const std::map<llvm::StringRef, Formula::Kind> by_axis{
        {"get_global_id", Formula::global_id},   {"get_local_id", Formula::local_id},
        {"get_group_id", Formula::group_id},     {"get_global_size", Formula::global_size},
        {"get_local_size", Formula::local_size}, {"get_num_groups", Formula::groups}};
    std::vector<uint32_t> given;
    for (const clang::Expr* argument : call->arguments()) given.push_back(read(argument).formula);
    const clang::QualType type = call->getType();
    if (definition_of_callee(call) || !is_number(type)) return {};
    const llvm::StringRef name = call->getDirectCallee()->getName();
    if (by_axis.contains(name))
      if (const auto axis = call->getArg(0)->getIntegerConstantExpr(ast_); axis && axis->ult(3))
        return {make({.kind = by_axis.at(name), .figure = axis->getExtValue()}, type)};
    if (name == "min") return {make({Formula::least, given[0], given[1]}, type)};
    if (name == "max") return {make({Formula::most, given[0], given[1]}, type)};
    return {};
  }

  // A CPU may take a whole group past a condition that guards a barrier, whatever its work-items
  // say.
  void assume(const clang::Expr* condition, bool holds, bool is_guard = false) {
    is_guard |= guards_.contains(condition);
    condition = condition->IgnoreParenImpCasts();
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(condition);
        unary && unary->getOpcode() == clang::UO_LNot)
      return assume(unary->getSubExpr(), !holds, is_guard);
    const auto* binary = dyn_cast<clang::BinaryOperator>(condition);
    if (!binary) return;
    if (binary->getOpcode() == (holds ? clang::BO_LAnd : clang::BO_LOr)) {
      assume(binary->getLHS(), holds, is_guard);
      assume(binary->getRHS(), holds, is_guard);
    }
    if (!binary->isComparisonOp() || !is_number(binary->getLHS()->getType())) return;
    const auto kind = holds ? binary->getOpcode()
                            : clang::BinaryOperator::negateComparisonOp(binary->getOpcode());
    const uint32_t left = terms[binary->getLHS()].formula, right = terms[binary->getRHS()].formula;
    const auto add = [&](uint32_t low, uint32_t high, bool is_strict) {
      out_.conditions.push_back({low, high, is_strict, now_.condition});
      now_.condition = out_.conditions.size() - 1;
    };
    if (!left || !right || (is_guard && !(is_uniform_[left] && is_uniform_[right]))) return;
    if (kind == clang::BO_LT || kind == clang::BO_LE || kind == clang::BO_EQ)
      add(left, right, kind == clang::BO_LT);
    if (kind == clang::BO_GT || kind == clang::BO_GE || kind == clang::BO_EQ)
      add(right, left, kind == clang::BO_GT);
  }

  // Two arms, either of which may be null. Returns their value, if they have one.
  Term choose(const clang::Expr* condition, const clang::Stmt* yes, const clang::Stmt* no) {
    read(condition);
    const State before = now_;
    assume(condition, true);
    run(yes);
    const State first = std::exchange(now_, before);
    assume(condition, false);
    run(no);
    if (first.has_left || now_.has_left) {
      if (now_.has_left) now_ = first;
      return {};
    }
    const uint32_t second_condition = std::exchange(now_.condition, before.condition);
    const auto merged = [&](Term a, Term b) {
      if (!a.formula || !b.formula || a.argument != b.argument || a.size != b.size) return Term{};
      if (a.formula != b.formula)
        a.formula = make({Formula::either, narrowed(a.formula, first.condition, before.condition),
                          narrowed(b.formula, second_condition, before.condition), 0, 0,
                          out_.formulas[a.formula].bits, out_.formulas[a.formula].is_signed});
      return a;
    };
    for (const auto& [variable, value] : before.variables)
      set(variable, merged(first.variables.at(variable), now_.variables.at(variable)));
    const auto *one = llvm::dyn_cast_or_null<clang::Expr>(yes),
               *other = llvm::dyn_cast_or_null<clang::Expr>(no);
    return one && other ? merged(terms[one], terms[other]) : Term{};
  }

  // The same value, in a form that keeps what an arm's conditions say of it, as in a clamp.
  uint32_t narrowed(uint32_t value, uint32_t condition, uint32_t outside) {
    uint32_t result = value;
    for (; condition != outside; condition = out_.conditions[condition].outer) {
      const Inequality known = out_.conditions[condition];
      const auto like_value = [&](Formula::Kind kind, uint32_t a, uint32_t b) {
        return make({kind, a, b, 0, 0, out_.formulas[value].bits, out_.formulas[value].is_signed});
      };
      if (known.low == value)
        result = like_value(Formula::least, result,
                            like_value(Formula::difference, known.high, constant(known.gap)));
      if (known.high == value)
        result = like_value(Formula::most, result,
                            like_value(Formula::sum, known.low, constant(known.gap)));
    }
    return result;
  }

  // `test` comes before each round and `last_test` after it.
  void repeat(const clang::Expr* test, const clang::Stmt* body, const clang::Expr* step,
              const clang::Expr* last_test = nullptr) {
    const VariableSet changed = changed_by({test, body, step, last_test}),
                      unsteady = changed_by({test, body});
    std::map<const clang::VarDecl*, Term> counters;
    for (const clang::Expr* part : parts_of(step, clang::BO_Comma))
      for (const clang::VarDecl* variable : changed_by({part})) {
        const bool is_counter = !counters.contains(variable) && !unsteady.contains(variable);
        counters[variable] = is_counter ? counter(variable, part, test, changed) : Term{};
      }
    forget(changed);
    const State outside = now_;
    for (const auto& [variable, value] : counters) set(variable, value);
    run(test);
    if (test) assume(test, true);
    const State inside = now_;
    run(body);
    now_ = inside;
    forget(changed_by({body}));
    run(step);
    run(last_test);
    now_ = outside;
  }

  // For `i++`, `i -= step` or `i /= 2`.
  Term counter(const clang::VarDecl* variable, const clang::Expr* step, const clang::Expr* test,
               const VariableSet& changed) {
    const clang::QualType type = variable->getType();
    const auto* unary = dyn_cast<clang::UnaryOperator>(step);
    const auto* update = dyn_cast<clang::CompoundAssignOperator>(step);
    const clang::Expr* target = unary && unary->isIncrementDecrementOp() ? unary->getSubExpr()
                                : update                                 ? update->getLHS()
                                                                         : nullptr;
    if (!target || variable_named_by(target) != variable || !is_number(type) ||
        !now_.variables.contains(variable) ||
        (update &&
         (mentions_any(update->getRHS(), changed) || !is_number(update->getRHS()->getType()))))
      return {};
    const uint32_t start = now_.variables[variable].formula;
    const auto kind = update                   ? update->getOpcode()
                      : unary->isIncrementOp() ? clang::BO_AddAssign
                                               : clang::BO_SubAssign;
    if (kind == clang::BO_ShrAssign || kind == clang::BO_DivAssign) {
      const auto by = update->getRHS()->getIntegerConstantExpr(ast_);
      const bool shrinks = by && by->isStrictlyPositive() &&
                           ast_.hasSameUnqualifiedType(type, update->getComputationResultType());
      return {shrinks ? make({Formula::either, start, constant(0)}, type) : 0};
    }
    const bool rises = kind == clang::BO_AddAssign;
    for (const clang::Expr* part : parts_of(test, clang::BO_LAnd)) {
      const auto* limit = dyn_cast<clang::BinaryOperator>(part);
      // Compared as unsigned, a counter falls on through the negative numbers.
      if (limit && !rises && type->isSignedIntegerType() &&
          limit->getLHS()->getType()->isUnsignedIntegerType())
        continue;
      if ((rises || kind == clang::BO_SubAssign) && limit && limit->isRelationalOp() &&
          rises == (limit->getOpcode() == clang::BO_LT || limit->getOpcode() == clang::BO_LE) &&
          variable_named_by(limit->getLHS()->IgnoreImpCasts()) == variable &&
          is_number(limit->getRHS()->getType()) && !mentions_any(limit->getRHS(), changed))
        return {make(
            {rises ? Formula::rising : Formula::falling, start,
             update ? read(update->getRHS()).formula : constant(1), read(limit->getRHS()).formula},
            type)};
    }
    return {};
  }

  const clang::ASTContext& ast_;
  const Flow& flow_;
  const std::map<const clang::Expr*, Guard>& guards_;
  Indexes& out_;
  std::map<Formula, uint32_t> made_;
  std::vector<bool> is_uniform_{false};  // by formula: the same in a whole work-group
  State now_;
};

}  // namespace

Terms read_indexes(const Flow& flow, const std::map<const clang::Expr*, Guard>& guards,
                   Indexes& indexes) {
  bool has_label = false;
  walk(flow.kernel.getBody(),
       [&](const clang::Stmt* one) { has_label |= isa<clang::LabelStmt>(one); });
  IndexReader reader(flow, guards, indexes);
  if (!has_label) reader.run(flow.kernel.getBody());
  return reader.terms;
}

}  // namespace clwhy::kernel::check
