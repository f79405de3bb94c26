// A kernel that depends on its local size tells the compiler what that is. The driver then refuses
// any other.
#include <clang/AST/Attr.h>

#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {
namespace {

std::string require_local_size(Work& work, const RewriteStep&) {
  const Code& code = work.code;
  const std::optional<Extent>& local = work.range().local;
  if (!local || !work.result.needs_local || code.function.hasAttr<clang::ReqdWorkGroupSizeAttr>())
    throw Refusal("");
  work.require_same_local_size();
  for (uint32_t d = 0; d < work.range().dimensions; d++) work.require_multiple(d, (*local)[d]);
  const size_t at = work.text.span(code.function.getBeginLoc()).begin;
  work.edits.insert(at, cat("__attribute__((reqd_work_group_size(", (*local)[0], ", ", (*local)[1],
                            ", ", (*local)[2], ")))",
                            work.text.starts_line(at) ? "\n" + work.text.margin_at(at) : " "));
  for (const Expr* part : all_of_type<Expr>(code.body))
    if (const auto d = code.dimension_of(part, "get_local_size"); d && *d < 3)
      if (const auto span = work.text.find(part->getSourceRange());
          span && part->getBeginLoc().isFileID())
        work.edits.replace(*span, cat("(size_t)", (*local)[*d]));
  return "fix the local size at build time";
}

}  // namespace

const Rewrite fixed_local_size{
    .name = "local-size", .title = "a fixed local size", .apply = require_local_size};

}  // namespace clwhy::kernel::rewrite
