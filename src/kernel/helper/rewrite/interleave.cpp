// Neighbouring work-items become one, whose statements take turns. They then share their common
// loads, and each one's chain of sums hides the latency of the others'.
#include "kernel/helper/rewrite/lanes.hpp"

namespace clwhy::kernel::rewrite {

const Rewrite interleave{
    .name = "interleave",
    .title = "several work-items in one",
    .reorders = true,
    .factors =
        [](const Work& work, uint32_t dimension) {
          return fitting_factors(work, dimension, {4, 8, 2});
        },
    .apply =
        [](Work& work, const RewriteStep& step) {
          const bool has_vectors = work.result.change.divisor[step.dimension] > 1;
          merge_work_items(work, step, LaneStyle::loops);
          return cat("interleave ", step.factor, has_vectors ? " such vectors" : " work-items",
                     work.range().dimensions > 1 ? cat(" of dimension ", step.dimension) : "");
        }};

}  // namespace clwhy::kernel::rewrite
