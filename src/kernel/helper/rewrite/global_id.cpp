// Kernels that came from CUDA often compute their global id from their group's. If they use the
// group for nothing else, get_global_id frees them of their local size, and opens other rewrites.
#include "kernel/helper/rewrite/polynomial.hpp"
#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

bool asks_about_group(const Expr* part) {
  const auto* call = dyn_cast<CallExpr>(part);
  const std::string name = call ? built_in_name(call) : "";
  return name.starts_with("get_") && !name.starts_with("get_global_") &&
         !name.starts_with("get_image_");
}

// The dimension whose global id the expression is.
std::optional<uint32_t> as_global_id(Work& work, const Expr* expression) {
  const Code& code = work.code;
  if (!isa<BinaryOperator, CallExpr>(expression) || !expression->getType()->isIntegerType() ||
      code.ast.getTypeSize(expression->getType()) < 32 || !code.is_pure(expression))
    return std::nullopt;
  // Two readings of what changes look alike, and would cancel.
  if (code.depends_on(expression, [&](const Expr* part) {
        const VarDecl* variable = variable_in(part);
        return pointer_behind(part) || (variable && !code.only_value(variable));
      }))
    return std::nullopt;
  const Polynomial value = polynomial_of(code, expression, Variables::replace);
  for (uint32_t d = 0; d < work.range().dimensions; d++) {
    const Polynomial rest = value - Polynomial::of_call("get_local_id", d);
    const Polynomial group = Polynomial::of_call("get_group_id", d);
    const auto& local = work.range().local;
    const bool is_spelt_out =
        local && rest == group * Polynomial(static_cast<int64_t>((*local)[d]));
    if (!is_spelt_out && rest != group * Polynomial::of_call("get_local_size", d)) continue;
    if (is_spelt_out) work.require_same_local_size();
    work.require_no_offset(d);
    work.require_ids_to_fit(d, 1);
    // In a smaller last group, get_local_size is not the others' size.
    if (local) work.require_multiple(d, (*local)[d]);
    return d;
  }
  return std::nullopt;
}

std::string use_global_id(Work& work, const RewriteStep&) {
  const Code& code = work.code;
  if (code.facts.may_cooperate() || !code.facts.sees_groups()) throw Refusal("");
  work.refuse_conditionals(code.body);
  std::vector<const Stmt*> gone;
  const auto is_gone = [&](const Stmt* node) {
    return llvm::any_of(gone, [&](const Stmt* it) { return code.is_within(node, it); });
  };
  for (const Expr* part : all_of_type<Expr>(code.body))
    if (const auto d = is_gone(part) ? std::nullopt : as_global_id(work, part)) {
      const bool keeps_type = isa<DeclStmt>(code.parent(part)) ||
                              code.ast.hasSameType(part->getType(), code.ast.getSizeType());
      work.edits.replace(work.text.span(part),
                         cat(keeps_type ? "" : cat("(", work.text.type_name(part->getType()), ")"),
                             "get_global_id(", *d, ")"));
      gone.push_back(part);
    }
  if (gone.empty()) throw Refusal("");
  const std::vector<const DeclStmt*> declarations = all_of_type<DeclStmt>(code.body);
  for (const DeclStmt* declaration : llvm::reverse(declarations))
    if (isa<CompoundStmt>(code.direct_parent(declaration)) &&
        llvm::all_of(declaration->decls(), [&](const Decl* one) {
          const auto* variable = dyn_cast<VarDecl>(one);
          return variable && variable->hasInit() && code.is_pure(variable->getInit()) &&
                 llvm::any_of(all_of_type<Expr>(variable->getInit()), asks_about_group) &&
                 llvm::all_of(code.about(variable).references, is_gone);
        })) {
      Span span = work.text.statement(declaration);
      if (work.text.starts_line(span.begin) && work.text.all[span.end] == '\n')
        span = {span.begin - work.text.margin_at(span.begin).size(), span.end + 1};
      work.edits.replace(span, "");
      gone.push_back(declaration);
    }
  for (const CallExpr* call : all_of_type<CallExpr>(code.body))
    if (!is_gone(call) && (asks_about_group(call) ||
                           code.effects_of(call->getDirectCallee()->getBody()).asks_position))
      throw Refusal("");
  return "use get_global_id in place of the group's and the local id";
}

}  // namespace

const Rewrite global_id{.name = "global-id",
                        .title = "get_global_id",
                        .role = RewriteOffer::Role::enabling,
                        .apply = use_global_id};

}  // namespace clwhy::kernel::rewrite
