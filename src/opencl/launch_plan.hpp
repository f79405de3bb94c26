// Ways to cut one range of work-items into work-groups and launches.
#pragma once

#include <vector>

#include "opencl/work_size.hpp"

namespace clwhy::opencl {

/// A legal group of at most `items`, in powers of two: at most `width` along dimension 0, and
/// square in the others.
Sizes shape_group(const WorkSize& size, const Limits& limits, std::uint64_t items,
                  std::uint64_t width);

/// Local sizes worth measuring, within the limits and no wider than the range: powers of two, which
/// need not divide the global size. A kernel's required local size is its only candidate.
std::vector<Sizes> candidate_local_sizes(const WorkSize& size, const Limits& limits);

/// Local sizes that do divide the global size: the nearest at or below each of the above.
std::vector<Sizes> dividing_local_sizes(const WorkSize& size, const Limits& limits);

/// Whether `local` divides the global size in every dimension.
bool divides(const Sizes& local, const WorkSize& size);

/// One launch with the largest divisors of the global size that are at most `local`.
WorkSize fit_launch(const WorkSize& size, const Sizes& local);

/// One launch, rounded up to `local`. Only for a kernel that checks bounds.
WorkSize pad_launch(const WorkSize& size, const Sizes& local);

/// How wide a tail's work-groups are, across the edge that it covers.
enum class TailGroups {
  whole,   ///< As wide as the tail.
  single,  ///< One work-item, for a runtime that compiles again for each new local size.
};

/// Launches that cover the range exactly once: the main one first, then up to 1, 3 or 7 tails with
/// offsets. Empty parts are left out. Only for a kernel that is `splittable`.
std::vector<WorkSize> split_launch(const WorkSize& size, const Sizes& local,
                                   TailGroups tails = TailGroups::whole);

/// The launch for a kernel whose work-items each take `block_length` elements of dimension 0: the
/// size is divided by it, rounding up, and then rounded up to the local size if there is one. The
/// offset must be a multiple of the block length.
WorkSize reduce_launch(const WorkSize& size, std::uint64_t block_length);

}  // namespace clwhy::opencl
