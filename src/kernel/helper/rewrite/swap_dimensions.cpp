// Another dimension becomes dimension 0, which runs fastest on every device.
#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {
namespace {

std::string swap_with_first(Work& work, const RewriteStep& step) {
  const Code& code = work.code;
  if (work.result.change.order[0]) throw Refusal("");
  if (work.result.needs_local) throw Refusal("it requires one local size");
  work.refuse_conditionals(code.body);
  for (const clang::CallExpr* call : all_of_type<clang::CallExpr>(code.body)) {
    const std::string name = built_in_name(call);
    const auto dimension =
        name.starts_with("get_global_") ? code.dimension_of(call, name) : std::nullopt;
    if (dimension != 0U && dimension != step.dimension) continue;
    work.text.span(call);  // refuses a macro that may use its argument for more
    work.edits.replace(work.text.span(call->getArg(0)), cat(step.dimension - *dimension));
  }
  std::swap(work.result.change.order[0], work.result.change.order[step.dimension]);
  return cat("swap dimensions 0 and ", step.dimension);
}

}  // namespace

const Rewrite swap_dimensions{
    .name = "swap",
    .title = "swapped dimensions",
    .reorders = true,
    .factors =
        [](const Work& work, uint32_t dimension) {
          return std::vector<uint32_t>(dimension && work.range().global[dimension] > 1);
        },
    .apply = swap_with_first};

}  // namespace clwhy::kernel::rewrite
