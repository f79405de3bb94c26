// The kernel takes the program's global size as a further argument, and work-items past it do
// nothing. The launch may then be rounded up. A plan gets this step when its sizes do not divide.
#include <clang/AST/TypeLoc.h>

#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {
namespace {

std::string add_guard(Work& work, const RewriteStep& step) {
  const Code& code = work.code;
  if (code.facts.may_use(Kernel::global_size)) throw Refusal("it reads its global size");
  if (code.function.param_empty()) throw Refusal("it has no parameters");
  const std::string name = work.new_name(
      work.range().dimensions > 1 ? cat("work_items_", step.dimension) : "work_items");
  const clang::SourceLocation parenthesis = code.function.getFunctionTypeLoc().getRParenLoc();
  const size_t last = work.text.span(code.function.parameters().back()->getEndLoc()).end;
  if (work.text.has_conditionals({last, work.text.span(parenthesis).end}))
    throw Refusal("its last parameter depends on an #if");
  work.edits.insert(last, cat(", uint ", name));
  work.edits.insert(work.text.first_line, cat("\n", work.text.body_margin, "if (get_global_id(",
                                              step.dimension, ") >= ", name, ") return;"));
  work.result.change.guarded[step.dimension] = true;
  return cat("stop at the global size, which is passed as `", name, "`");
}

}  // namespace

const Rewrite guard{
    .name = "guard", .title = "a bounds test", .reorders = true, .apply = add_guard};

}  // namespace clwhy::kernel::rewrite
