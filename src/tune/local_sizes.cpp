#include "tune/local_sizes.hpp"

#include <algorithm>
#include "tune/launches.hpp"

namespace clwhy::tune {
namespace {

using kernel::Extent;

constexpr uint64_t warp = 32;

// A CPU runtime takes a group as one task, so groups set the order of work, and so the use of
// caches.
const std::vector<Extent> lines_for_cpu{{1, 1, 1}, {8, 1, 1}, {64, 1, 1}, {512, 1, 1}};
const std::vector<Extent> tiles_for_cpu{{1, 64, 1}, {256, 1, 1}, {4, 16, 1}, {1, 8, 1},
                                        {16, 4, 1}, {64, 16, 1}, {1, 1, 1}};
const std::vector<Extent> lines_for_gpu{{32, 1, 1}, {128, 1, 1}, {256, 1, 1}, {16, 1, 1},
                                        {64, 1, 1}, {8, 1, 1},   {512, 1, 1}};
const std::vector<Extent> tiles_for_gpu{{32, 4, 1},  {32, 8, 1}, {128, 1, 1}, {16, 16, 1},
                                        {8, 8, 1},   {4, 32, 1}, {64, 4, 1},  {32, 2, 1},
                                        {256, 1, 1}, {2, 16, 1}};

// The launch as it was recorded, or with `common` as all were, with no local size.
Extent new_global(Catalog& catalog, const Candidate& candidate, bool common) {
  const kernel::Range range =
      common ? catalog.common_range(candidate) : range_of(catalog.geometry_of(candidate).size);
  return catalog.rewritten(candidate).change.applied_to(range).global;
}

Extent fitted(Catalog& catalog, const Candidate& candidate, Extent local) {
  const kernel::LaunchChange& change = catalog.rewritten(candidate).change;
  const Extent global = new_global(catalog, candidate, false),
               common = new_global(catalog, candidate, true);
  for (size_t d = 0; d < local.size(); d++)
    local[d] = change.guarded[change.order[d]]
                   ? std::clamp<uint64_t>(local[d], 1, std::bit_floor(global[d]))
                   : opencl::largest_divisor(common[d], local[d]);
  return local;
}

}  // namespace

std::optional<Extent> local_size_like(Catalog& catalog, const Candidate& candidate,
                                      const Candidate& model) {
  const kernel::Rewritten& rewritten = catalog.rewritten(candidate);
  if (rewritten.needs_local || !rewritten.obstacle.empty()) return std::nullopt;
  const kernel::LaunchChange &to = rewritten.change, from = catalog.tuned(model).change;
  const bool is_cpu = catalog.device.is_cpu;
  if (!from.local && !std::ranges::count(to.guarded, true)) return std::nullopt;
  Extent local = from.local.value_or(Extent{8 * warp, 1, 1});
  // On a CPU, a group keeps the work that it had.
  for (size_t d = 0; is_cpu && from.local && to.order == from.order && d < local.size(); d++)
    local[d] =
        std::max<uint64_t>(1, local[d] * from.divisor[to.order[d]] / to.divisor[to.order[d]]);
  const uint64_t items = opencl::product(new_global(catalog, candidate, false), 3);
  // Every compute unit needs a group.
  for (local = fitted(catalog, candidate, local);
       to.divisor != from.divisor && opencl::product(local, 3) > (is_cpu ? 1 : warp) &&
       items / opencl::product(local, 3) < 2 * catalog.device.compute_units;
       local = fitted(catalog, candidate, local))
    (local[2] > 1 ? local[2] : local[1] > 1 ? local[1] : local[0]) /= 2;
  return local;
}

std::vector<Extent> local_sizes_for(Catalog& catalog, const Candidate& candidate) {
  std::vector<Extent> sizes;
  if (catalog.rewritten(candidate).needs_local) return sizes;
  const Extent global = new_global(catalog, candidate, false);
  const bool is_line = global[1] * global[2] == 1;
  for (const Extent& shape : catalog.device.is_cpu ? (is_line ? lines_for_cpu : tiles_for_cpu)
                                                   : (is_line ? lines_for_gpu : tiles_for_gpu))
    if (const Extent local = fitted(catalog, candidate, shape); !std::ranges::count(sizes, local))
      sizes.push_back(local);
  return sizes;
}

}  // namespace clwhy::tune
