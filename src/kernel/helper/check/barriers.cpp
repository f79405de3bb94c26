#include "kernel/helper/check/barriers.hpp"

#include <algorithm>

#include "kernel/helper/built_ins.hpp"

namespace clwhy::kernel::check {
namespace {

using clang::dyn_cast;
using clang::isa;

void append_barriers(Barriers& to, const Barriers& more) {
  to.insert(to.end(), more.begin(), more.end());
}

bool may_jump(const clang::Stmt* statement) {
  bool jumps = false;
  walk(statement, [&](const clang::Stmt* one) {
    jumps |= isa<clang::ReturnStmt, clang::GotoStmt, clang::BreakStmt, clang::ContinueStmt>(one);
  });
  return jumps;
}

// Whether a barrier comes before any branch.
bool always_reaches_barrier(const clang::Stmt* statement) {
  if (!statement) return false;
  if (const auto* call = dyn_cast<clang::CallExpr>(statement))
    return definition_of_callee(call)
               ? always_reaches_barrier(definition_of_callee(call)->getBody())
               : is_collective(call);
  if (!isa<clang::CompoundStmt>(statement)) return false;
  for (const clang::Stmt* child : statement->children()) {
    if (always_reaches_barrier(child)) return true;
    if (may_jump(child)) break;
  }
  return false;
}

const clang::Stmt* last_of(const clang::Stmt* statement) {
  const auto* block = clang::dyn_cast_or_null<clang::CompoundStmt>(statement);
  return block && !block->body_empty() ? last_of(block->body_back()) : statement;
}

// The barriers that a jump from here would skip.
struct Ahead {
  Barriers in_function, in_iteration, in_loop, in_outer_loops;
  bool in_switch = false;
  bool is_next = false;  // nothing can lead a work-item that stays around the first of them
};

class GuardSearch {
 public:
  explicit GuardSearch(const clang::ASTContext& ast) : ast_(ast) {}

  void visit(const clang::Stmt* statement, Ahead ahead) {
    if (!statement || isa<clang::Expr>(statement)) return;
    if (const auto* block = dyn_cast<clang::CompoundStmt>(statement)) {
      for (auto child = block->body_rbegin(); child != block->body_rend(); ++child) {
        visit(*child, ahead);
        ahead.is_next = always_reaches_barrier(*child) || (ahead.is_next && !may_jump(*child));
        const Barriers here = barriers_in(*child);
        for (Barriers* list : {&ahead.in_function, &ahead.in_iteration})
          list->insert(list->begin(), here.begin(), here.end());
      }
      return;
    }
    if (const auto* branch = dyn_cast<clang::IfStmt>(statement)) {
      guard(branch->getCond(), {branch->getThen(), branch->getElse()});
      for (const clang::Stmt* arm : {branch->getThen(), branch->getElse()})
        guard_jump(branch->getCond(), last_of(arm), ahead);
    } else if (const auto* choice = dyn_cast<clang::SwitchStmt>(statement)) {
      add(choice->getCond(), barriers_in(choice->getBody()), Proof::weak);
      ahead.in_switch = true;
    } else if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) {
      enter_loop(loop->getCond(), loop->getBody(), ahead);
    } else if (const auto* loop = dyn_cast<clang::WhileStmt>(statement)) {
      enter_loop(loop->getCond(), loop->getBody(), ahead);
    } else if (const auto* loop = dyn_cast<clang::DoStmt>(statement)) {
      enter_loop(loop->getCond(), loop->getBody(), ahead);
    }
    for (const clang::Stmt* child : statement->children()) visit(child, ahead);
  }

  std::map<const clang::Expr*, Guard> guards;

 private:
  void enter_loop(const clang::Expr* condition, const clang::Stmt* body, Ahead& ahead) {
    guard(condition, {body});
    ahead.in_iteration.clear();
    ahead.in_loop = barriers_in(body);
    append_barriers(ahead.in_outer_loops, ahead.in_loop);
    ahead.in_switch = ahead.is_next = false;
  }

  void guard(const clang::Expr* condition, std::initializer_list<const clang::Stmt*> arms) {
    Barriers barriers;
    for (const clang::Stmt* arm : arms) append_barriers(barriers, barriers_in(arm));
    add(condition, barriers,
        std::ranges::any_of(arms, always_reaches_barrier) ? Proof::direct : Proof::if_reached);
  }

  void guard_jump(const clang::Expr* condition, const clang::Stmt* jump, const Ahead& ahead) {
    if (!jump) return;
    const bool leaves_loop = isa<clang::BreakStmt>(jump) && !ahead.in_switch;
    if (isa<clang::ReturnStmt>(jump)) {
      add(condition, ahead.in_function, ahead.is_next ? Proof::direct : Proof::if_reached);
      add(condition, ahead.in_outer_loops, Proof::weak);
    } else if (leaves_loop || isa<clang::ContinueStmt>(jump)) {
      add(condition, ahead.in_iteration, ahead.is_next ? Proof::direct : Proof::if_reached);
      if (leaves_loop) add(condition, ahead.in_loop, Proof::weak);
    }
  }

  void add(const clang::Expr* condition, const Barriers& barriers, Proof proof) {
    if (condition && !barriers.empty() && !condition->isEvaluatable(ast_))
      guards.try_emplace(condition, Guard{barriers, proof});
  }

  const clang::ASTContext& ast_;
};

}  // namespace

bool is_collective(const clang::CallExpr* call) {
  const BuiltIn kind = kind_of_built_in(call->getDirectCallee()->getName());
  return !definition_of_callee(call) &&
         (kind == BuiltIn::barrier || kind == BuiltIn::group_function);
}

Barriers barriers_in(const clang::Stmt* statement) {
  static std::map<const clang::FunctionDecl*, Barriers> of_function;
  Barriers found;
  walk(statement, [&](const clang::Stmt* one) {
    const auto* call = dyn_cast<clang::CallExpr>(one);
    if (!call) return;
    if (const clang::FunctionDecl* callee = definition_of_callee(call)) {
      if (of_function.try_emplace(callee).second)
        of_function[callee] = barriers_in(callee->getBody());
      append_barriers(found, of_function[callee]);
    } else if (is_collective(call)) {
      found.push_back(call);
    }
  });
  return found;
}

std::map<const clang::Expr*, Guard> find_guards(const clang::ASTContext& ast, const Flow& flow) {
  GuardSearch search(ast);
  for (const clang::FunctionDecl* function : flow.functions) search.visit(function->getBody(), {});
  return search.guards;
}

}  // namespace clwhy::kernel::check
