#include "kernel/helper/rewrite/liveness.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

enum class FirstUse : uint8_t { none, may_read, overwrites };

FirstUse first_use(const Stmt* statement, const VarDecl* variable);

FirstUse first_use(const std::vector<const Stmt*>& statements, const VarDecl* variable) {
  bool may_be_skipped = false;
  for (const Stmt* statement : statements) {
    const FirstUse use = first_use(statement, variable);
    if (use == FirstUse::overwrites && may_be_skipped) break;
    if (use != FirstUse::none) return use;
    may_be_skipped |= breaks_out(statement);
  }
  return FirstUse::none;
}

FirstUse if_it_runs(FirstUse use) { return use == FirstUse::may_read ? use : FirstUse::none; }

// From the top of a loop, after its initialisation.
FirstUse first_use_in_turn(const Stmt* loop, const VarDecl* variable) {
  const auto* counted = dyn_cast<ForStmt>(loop);
  for (const Stmt* part : loop->children())
    if (!(counted && part == counted->getInit()) && first_use(part, variable) == FirstUse::may_read)
      return FirstUse::may_read;
  return FirstUse::none;
}

FirstUse first_use(const Stmt* statement, const VarDecl* variable) {
  if (!mentions(statement, variable)) return FirstUse::none;
  const std::vector<const Stmt*> parts(statement->child_begin(), statement->child_end());
  if (isa<CompoundStmt, AttributedStmt>(statement)) return first_use(parts, variable);
  if (const auto* binary = dyn_cast<BinaryOperator>(statement)) {
    if (binary->isCommaOp()) return first_use(parts, variable);
    if (binary->getOpcode() == BO_Assign && variable_in(binary->getLHS()) == variable &&
        !mentions(binary->getRHS(), variable))
      return FirstUse::overwrites;
  }
  if (const auto* branch = dyn_cast<IfStmt>(statement);
      branch && !mentions(branch->getCond(), variable)) {
    const FirstUse one = first_use(branch->getThen(), variable);
    const FirstUse other = first_use(branch->getElse(), variable);
    return one == other ? one : std::max(if_it_runs(one), if_it_runs(other));
  }
  if (const auto* counted = dyn_cast<ForStmt>(statement))
    if (const FirstUse use = first_use(counted->getInit(), variable); use != FirstUse::none)
      return use;
  return is_loop(statement) ? first_use_in_turn(statement, variable) : FirstUse::may_read;
}

}  // namespace

bool is_read_by(const std::vector<const Stmt*>& statements, const VarDecl* variable) {
  return first_use(statements, variable) == FirstUse::may_read;
}

bool is_read_after(const Code& code, const Stmt* statement, const VarDecl* variable) {
  if (code.about(variable).escapes) return true;
  for (const Stmt* above; (above = code.direct_parent(statement)); statement = above) {
    if (isa<SwitchStmt, SwitchCase, LabelStmt, Expr>(above)) return true;
    if (is_loop(above) && first_use_in_turn(above, variable) == FirstUse::may_read) return true;
    if (!isa<CompoundStmt>(above)) continue;
    const std::vector<const Stmt*> all = statements_in(above);
    const FirstUse use = first_use({llvm::find(all, statement) + 1, all.end()}, variable);
    if (use == FirstUse::may_read) return true;
    if ((use == FirstUse::overwrites && !breaks_out(statement)) ||
        code.is_declared_in(variable, above))
      return false;
  }
  return false;
}

}  // namespace clwhy::kernel::rewrite
