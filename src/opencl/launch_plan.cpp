#include "opencl/launch_plan.hpp"

#include <algorithm>

namespace clwhy::opencl {
namespace {

void add_once(std::vector<Sizes>& list, const Sizes& local) {
  if (std::find(list.begin(), list.end(), local) == list.end()) list.push_back(local);
}

}  // namespace

Sizes shape_group(const WorkSize& size, const Limits& limits, std::uint64_t items,
                  std::uint64_t width) {
  items = std::min(items, group_size_limit(limits));
  Sizes local{1, 1, 1};
  const auto grow = [&](unsigned d) {
    const std::uint64_t most = std::min(item_size_limit(limits, d), size.global[d]);
    const bool fits = d < size.dimensions && local[d] * 2 <= most && product(local, 3) * 2 <= items;
    if (fits) local[d] *= 2;
    return fits;
  };
  while (local[0] < width && grow(0)) {
  }
  for (bool grew = true; grew;) {
    grew = grow(1);
    grew = grow(2) || grew;
  }
  return local;
}

std::vector<Sizes> candidate_local_sizes(const WorkSize& size, const Limits& limits) {
  if (limits.kernel.required_local[0] != 0) return {limits.kernel.required_local};
  const std::uint64_t most = std::min<std::uint64_t>(group_size_limit(limits), 8192);
  std::vector<Sizes> candidates;
  for (std::uint64_t items = std::min<std::uint64_t>(16, most); items <= most; items *= 2) {
    add_once(candidates, shape_group(size, limits, items, items));
    if (size.dimensions == 1 || items < 64) continue;
    // Tiles suit kernels that read their neighbours or transpose.
    add_once(candidates, shape_group(size, limits, items,
                                     items <= 64    ? 8
                                     : items <= 256 ? 16
                                                    : 32));
    if (items >= 256) add_once(candidates, shape_group(size, limits, items, items / 4));
  }
  return candidates;
}

std::vector<Sizes> dividing_local_sizes(const WorkSize& size, const Limits& limits) {
  if (limits.kernel.required_local[0] != 0) return {limits.kernel.required_local};
  std::vector<Sizes> dividing;
  for (const Sizes& local : candidate_local_sizes(size, limits)) {
    add_once(dividing, fit_launch(size, local).local.value_or(local));
  }
  add_once(dividing, largest_dividing_local(size, limits));
  return dividing;
}

bool divides(const Sizes& local, const WorkSize& size) {
  for (unsigned d = 0; d < size.dimensions; ++d) {
    if (local[d] == 0 || size.global[d] % local[d] != 0) return false;
  }
  return true;
}

WorkSize fit_launch(const WorkSize& size, const Sizes& local) {
  Sizes fitted{1, 1, 1};
  for (unsigned d = 0; d < size.dimensions; ++d)
    fitted[d] = largest_divisor(size.global[d], local[d]);
  return {size.dimensions, size.global, fitted, size.offset};
}

WorkSize pad_launch(const WorkSize& size, const Sizes& local) {
  WorkSize padded{size.dimensions, size.global, local, size.offset};
  for (unsigned d = 0; d < size.dimensions; ++d)
    padded.global[d] = round_up(size.global[d], local[d]);
  return padded;
}

std::vector<WorkSize> split_launch(const WorkSize& size, const Sizes& local, TailGroups tails) {
  std::vector<WorkSize> parts;
  // Bit d of `edges` picks the remainder of dimension d rather than its whole groups.
  for (unsigned edges = 0; edges < 1U << size.dimensions; ++edges) {
    WorkSize part = size;
    Sizes group = local;
    for (unsigned d = 0; d < size.dimensions; ++d) {
      const std::uint64_t remainder = size.global[d] % local[d];
      part.global[d] -= remainder;
      if (!(edges >> d & 1)) continue;
      part.offset[d] += part.global[d];
      part.global[d] = remainder;
      group[d] = tails == TailGroups::whole ? remainder : 1;
    }
    part.local = group;
    if (product(part.global, part.dimensions) != 0) parts.push_back(part);
  }
  return parts;
}

WorkSize reduce_launch(const WorkSize& size, std::uint64_t block_length) {
  WorkSize reduced = size;
  reduced.offset[0] /= block_length;
  reduced.global[0] = divide_up(size.global[0], block_length);
  if (size.local) reduced.global[0] = round_up(reduced.global[0], (*size.local)[0]);
  return reduced;
}

}  // namespace clwhy::opencl
