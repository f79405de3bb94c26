#include "kernel/helper/check/joins.hpp"

#include "kernel/helper/check/barriers.hpp"
#include "kernel/helper/check/flow.hpp"

namespace clwhy::kernel::check {
namespace {

// PoCL puts barriers of its own into loops.
bool may_wait(const clang::Stmt* statement) {
  static std::map<const clang::Stmt*, bool> of_function;
  bool waits = false;
  walk(statement, [&](const clang::Stmt* one) {
    waits |= clang::isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(one);
    const auto* call = clang::dyn_cast<clang::CallExpr>(one);
    if (!call) return;
    waits |= is_collective(call);
    if (const clang::FunctionDecl* callee = definition_of_callee(call)) {
      if (of_function.try_emplace(callee->getBody()).second)
        of_function[callee->getBody()] = may_wait(callee->getBody());
      waits |= of_function[callee->getBody()];
    }
  });
  return waits;
}

// A block after which the function does nothing more, with the returns that may go to its end.
struct Ending {
  const clang::CompoundStmt* block;
  std::vector<const clang::ReturnStmt*> returns;
};

const clang::ReturnStmt* final_return_of(const clang::CompoundStmt* block) {
  const auto* last = clang::dyn_cast_or_null<clang::ReturnStmt>(block->body_back());
  return last && !last->getRetValue() ? last : nullptr;
}

void find_endings(const clang::Stmt* statement, bool is_last, size_t outer,
                  std::vector<Ending>& endings) {
  if (!statement) return;
  if (const auto* result = clang::dyn_cast<clang::ReturnStmt>(statement))
    endings[outer].returns.push_back(result);
  const auto* block = clang::dyn_cast<clang::CompoundStmt>(statement);
  if (!block) {
    for (const clang::Stmt* child : statement->children())
      find_endings(child,
                   is_last && clang::isa<clang::IfStmt>(statement) &&
                       !clang::isa_and_nonnull<clang::Expr>(child),
                   outer, endings);
    return;
  }
  const clang::ReturnStmt* last = final_return_of(block);
  const size_t own = is_last || last ? endings.size() : outer;
  if (own != outer) endings.push_back({block});
  for (auto child = block->body_begin(); child != block->body_end(); ++child)
    find_endings(*child, own != outer && child + 1 + !!last == block->body_end(),
                 *child == last ? outer : own, endings);
}

}  // namespace

std::string define_join(bool is_for_cpu) {
  return concat("#if defined(POCL_DEVICE_ADDRESS_BITS) && ", is_for_cpu,
                "\n#define CLWHY_JOIN __asm__ volatile(\"\")\n#else\n#define CLWHY_JOIN\n#endif\n");
}

// Each return becomes a jump to a label of its own, the later ones first. The paths then meet as
// they would in nested conditions.
Exits add_exits(const Splicer& splicer, const clang::FunctionDecl& function, bool with_joins,
                std::vector<Edit>& edits) {
  Exits exits;
  const auto* body = clang::cast<clang::CompoundStmt>(function.getBody());
  std::vector<Ending> endings{{body}};
  for (const clang::Stmt* child : body->body())
    find_endings(child, child == body->body_back(), 0, endings);
  const std::string join = with_joins ? "CLWHY_JOIN; " : "; ";
  for (const auto& [block, returns] : endings) {
    std::string text = may_wait(block) || block == body ? join : "";
    for (const clang::ReturnStmt* result : llvm::reverse(returns))
      text += concat(exits[result] = concat("clwhy_exit_", exits.size()), ": ", join);
    const clang::ReturnStmt* last = block == body ? nullptr : final_return_of(block);
    const size_t end =
        last ? splicer.span_of(last).begin : splicer.span_of(block->getRBracLoc()).begin;
    edits.push_back({{end, end}, text});
  }
  return exits;
}

// One follows each statement that may wait, and ends its block.
void mark_joins(const Splicer& splicer, const std::string& text, const clang::Stmt* statement,
                std::vector<Edit>& edits) {
  if (!statement || clang::isa<clang::Expr>(statement) || !may_wait(statement)) return;
  for (const clang::Stmt* child : statement->children()) mark_joins(splicer, text, child, edits);
  const auto* block = clang::dyn_cast<clang::CompoundStmt>(statement);
  if (!block) return;
  for (const clang::Stmt* child : block->body()) {
    size_t end = splicer.span_of(child).end;
    if (!end || (child != block->body_back() && !may_wait(child))) continue;
    if (const size_t next = text.find_first_not_of(" \n", end); text[next] == ';') end = next + 1;
    edits.push_back({{end, end}, " CLWHY_JOIN;"});
  }
}

}  // namespace clwhy::kernel::check
