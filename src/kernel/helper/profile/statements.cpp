#include "kernel/helper/profile/walker.hpp"

namespace clwhy::kernel::profile {
namespace {

bool is_loop(const clang::Stmt* statement) {
  return isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(statement);
}

// Whether what follows it may run more or less often than it does.
bool breaks_the_flow(const clang::Stmt* statement, bool in_loop = false, bool in_switch = false) {
  if (!statement) return false;
  if (isa<clang::ReturnStmt, clang::GotoStmt, clang::LabelStmt>(statement)) return true;
  if (isa<clang::ContinueStmt>(statement)) return !in_loop;
  if (isa<clang::BreakStmt>(statement)) return !in_loop && !in_switch;
  for (const clang::Stmt* child : statement->children())
    if (breaks_the_flow(child, in_loop || is_loop(statement),
                        in_switch || isa<clang::SwitchStmt>(statement)))
      return true;
  return false;
}

// Only such an operand gets a region. Any other may have to stay a constant, or a null pointer.
bool does_work(const clang::Expr* value, const clang::ASTContext& ast) {
  bool found = false;
  check::walk(value, [&](const clang::Stmt* part) {
    const auto* place = dyn_cast<clang::Expr>(part);
    found |= isa<clang::BinaryOperator, clang::CallExpr>(part) || changed_by(part) ||
             (place && place->isLValue() && check::space_of(place->getType()) != Space::private_);
  });
  return found && !value->isEvaluatable(ast) && !value->getType()->isOpenCLSpecificType();
}

}  // namespace

void walk_functions(Survey& survey, const Steering& steering) { Walker(survey, steering).run(); }

// The flow lists each function after its first caller.
void Walker::run() {
  for (const clang::FunctionDecl* function : survey_.flow.functions) {
    const Span body = survey_.splicer.span_of(function->getBody()->getSourceRange());
    region_ = open(Kind::function, {RegionCode::function, body},
                   survey_.splicer.span_of(function->getLocation()).begin);
    survey_.outline.regions[region_].parent =
        first_calls_.contains(function) ? first_calls_[function] : Outline::none;
    statement(function->getBody());
  }
}

uint32_t Walker::open(Kind kind, RegionCode code, size_t decided_at) {
  std::vector<Outline::Region>& regions = survey_.outline.regions;
  const auto id = static_cast<uint32_t>(regions.size());
  const bool is_scope = kind == Kind::function || kind == Kind::loop;
  regions.push_back({kind, static_cast<int32_t>(region_), is_scope ? id : regions[region_].scope,
                     survey_.line_at(decided_at), survey_.expansion.place_of(decided_at).column});
  survey_.regions.push_back(code);
  return id;
}

// With the pragmas before it, and the semicolon that ends it.
Span Walker::extent_of(const clang::Stmt* statement) const {
  const std::string& text = survey_.expansion.text();
  const auto* attributed = dyn_cast<clang::AttributedStmt>(statement);
  Span span = attributed ? extent_of(attributed->getSubStmt()) : survey_.span_of(statement);
  if (!span) throw check::Refusal("a built-in macro hides a statement");
  if (attributed) {
    const size_t attribute = survey_.splicer.span_of(attributed->getBeginLoc()).begin;
    if (attribute && text.compare(attribute, 2, "__") == 0) span.begin = attribute;
    return span;
  }
  for (;;) {
    const size_t line = text.rfind('\n', text.find_last_not_of(" \n", span.begin - 1)) + 1;
    if (text.compare(line, 7, "#pragma") != 0) break;
    span.begin = line - 1;
  }
  const clang::Stmt* last = statement;
  while (!isa<clang::Expr, clang::CompoundStmt, clang::DeclStmt, clang::DoStmt, clang::ReturnStmt,
              clang::AsmStmt>(last) &&
         !last->children().empty())
    for (const clang::Stmt* child : last->children())
      if (child) last = child;
  if (!isa<clang::CompoundStmt, clang::NullStmt, clang::DeclStmt>(last))
    span.end = text.find(';', span.end) + 1;
  return span;
}

Outline::Work& Walker::work_at(size_t offset, bool is_removable) {
  const uint32_t line = survey_.line_at(offset);
  std::vector<Outline::Work>& work = survey_.outline.work;
  const auto [found, is_new] = work_.try_emplace({region_, line, is_removable}, work.size());
  if (is_new) work.push_back({region_, line, {}, is_removable});
  return work[found->second];
}

void Walker::block(const clang::CompoundStmt* block) {
  bool is_broken = false;
  for (const clang::Stmt* part : block->body()) {
    if (is_broken && !isa<clang::SwitchCase, clang::LabelStmt>(part))
      region_ = open(Kind::rest, {RegionCode::prefix, extent_of(part)}, extent_of(part).begin);
    statement(part);
    is_broken = breaks_the_flow(part);
  }
}

void Walker::arm(const clang::Stmt* body, size_t decided_at) {
  if (!body) return;
  const uint32_t outer =
      std::exchange(region_, open(Kind::arm, {RegionCode::statement, extent_of(body)}, decided_at));
  statement(body);
  region_ = outer;
}

void Walker::operand(const clang::Expr* value, Kind kind, size_t decided_at) {
  if (!value || !does_work(value, survey_.ast)) return;
  const uint32_t outer = region_;
  if (const Span span = survey_.span_of(value))
    region_ = open(kind, {RegionCode::expression, span}, decided_at);
  expression(value);
  region_ = outer;
}

void Walker::loop(const clang::Stmt* whole, const clang::Stmt* owner) {
  const auto* counted = dyn_cast<clang::ForStmt>(owner);
  const auto* before = dyn_cast<clang::WhileStmt>(owner);
  const auto* after = dyn_cast<clang::DoStmt>(owner);
  const clang::Stmt* body = counted  ? counted->getBody()
                            : before ? before->getBody()
                                     : after->getBody();
  const clang::Expr* condition = counted  ? counted->getCond()
                                 : before ? before->getCond()
                                          : after->getCond();
  if (counted && counted->getInit()) statement(counted->getInit());
  const size_t at = survey_.span_of(owner).begin;
  const uint32_t outer = std::exchange(
      region_,
      open(Kind::loop, {RegionCode::statement, extent_of(body), owner, extent_of(whole)}, at));
  work_at(at);
  operand(condition, Kind::test, at);
  if (counted) operand(counted->getInc(), Kind::test, at);
  statement(body);
  region_ = outer;
}

void Walker::statement(const clang::Stmt* statement) {
  const clang::Stmt* whole = statement;
  while (const auto* attributed = dyn_cast<clang::AttributedStmt>(statement))
    statement = attributed->getSubStmt();
  if (const auto* compound = dyn_cast<clang::CompoundStmt>(statement)) return block(compound);
  if (isa<clang::NullStmt>(statement)) return;
  const size_t at = survey_.span_of(statement).begin;
  if (isa<clang::SwitchCase, clang::LabelStmt>(statement)) {
    const auto* label = dyn_cast<clang::SwitchCase>(statement);
    const clang::Stmt* next =
        label ? label->getSubStmt() : clang::cast<clang::LabelStmt>(statement)->getSubStmt();
    if (label) region_ = switch_region_;
    if (!isa<clang::SwitchCase>(next))
      region_ = open(label ? Kind::arm : Kind::rest, {RegionCode::prefix, extent_of(next)},
                     label ? switch_at_ : at);
    return this->statement(next);
  }
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
    for (const clang::Decl* declaration : declarations->decls())
      if (const auto* variable = dyn_cast<clang::VarDecl>(declaration);
          variable && variable->hasInit() && variable->hasLocalStorage()) {
        work_at(survey_.splicer.span_of(variable->getLocation()).begin);
        expression(variable->getInit());
      }
    return;
  }
  work_at(at);
  if (is_loop(statement)) return loop(whole, statement);
  if (const auto* value = dyn_cast<clang::Expr>(statement)) return expression(value, false);
  if (const auto* branch = dyn_cast<clang::IfStmt>(statement)) {
    expression(branch->getCond());
    arm(branch->getThen(), at);
    arm(branch->getElse(), at);
  } else if (const auto* choice = dyn_cast<clang::SwitchStmt>(statement)) {
    expression(choice->getCond());
    const auto outer = std::tuple(region_, switch_region_, switch_at_);
    switch_region_ = region_;
    switch_at_ = at;
    this->statement(choice->getBody());
    std::tie(region_, switch_region_, switch_at_) = outer;
  } else if (const auto* result = dyn_cast<clang::ReturnStmt>(statement)) {
    expression(result->getRetValue());
  } else if (isa<clang::AsmStmt>(statement)) {
    survey_.outline.gaps.push_back(
        concat("the assembly code at line ", survey_.expansion.place_of(at).line));
    survey_.outline.sees_groups = survey_.outline.groups_interact = true;
  }
}

}  // namespace clwhy::kernel::profile
