// Neighbouring work-items become the elements of vector types. A CPU runtime often fails to do this
// itself for a kernel with a loop or a bounds test.
#include "kernel/helper/rewrite/lanes.hpp"

namespace clwhy::kernel::rewrite {

const Rewrite vectorize{
    .name = "vectorize",
    .title = "vector types",
    .reorders = true,
    .factors =
        [](const Work& work, uint32_t dimension) {
          return fitting_factors(
              work, dimension,
              work.request.is_for_cpu ? std::vector{16U, 8U, 4U} : std::vector{4U, 2U});
        },
    .apply =
        [](Work& work, const RewriteStep& step) {
          if (llvm::any_of(work.result.plan, [&](auto& it) { return it.rewrite == step.rewrite; }))
            throw Refusal("");
          merge_work_items(work, step, LaneStyle::vectors);
          return cat("compute ", step.factor, " work-items",
                     work.range().dimensions > 1 ? cat(" of dimension ", step.dimension) : "",
                     " as one vector");
        }};

}  // namespace clwhy::kernel::rewrite
