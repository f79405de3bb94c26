#include "oclgrind/sample.hpp"

#include <algorithm>
#include <numeric>

namespace clwhy::counting {

std::vector<uint64_t> sampling_order(uint64_t groups, uint64_t most) {
  std::vector<uint64_t> order;
  const uint64_t inner = groups > 2 ? groups - 2 : 0;
  // Steps of the golden ratio leave no large gap, and a coprime one repeats no group.
  auto step = static_cast<uint64_t>(static_cast<double>(inner) * 0.6180339887498949);
  while (inner && std::gcd(step, inner) != 1) step++;
  for (uint64_t at = inner / 2; order.size() < inner && order.size() + 2 < most;) {
    order.push_back(1 + at);
    at = (at + step) % inner;
  }
  const auto early = order.insert(order.begin() + !order.empty(), 0);
  if (groups > 1) order.insert(early + 1, groups - 1);
  return order;
}

void Sample::access(uint64_t buffer, bool writes, uint64_t offset, uint64_t size) {
  running_.bytes += static_cast<double>(size);
  auto& ranges = traffic_[{buffer, writes}].ranges;
  if (!ranges.empty() && offset >= ranges.back().first && offset <= ranges.back().second)
    ranges.back().second = std::max(ranges.back().second, offset + size);
  else
    ranges.emplace_back(offset, offset + size);
}

void Sample::finish_group(uint64_t index) {
  const bool edge = index == 0 || index == groups_ - 1;
  (edge ? edge_groups_ : inner_groups_)++;
  (edge ? edges_ : inner_).add(std::exchange(running_, {}));
  for (auto& [key, traffic] : traffic_) {
    std::sort(traffic.ranges.begin(), traffic.ranges.end());
    uint64_t covered = 0;
    for (const auto& [begin, end] : traffic.ranges) {
      if (end > covered)
        (edge ? traffic.edge_bytes : traffic.inner_bytes) += end - std::max(begin, covered);
      covered = std::max(covered, end);
      traffic.lowest = std::min(traffic.lowest, begin);
    }
    traffic.highest = std::max(traffic.highest, covered);
    traffic.ranges.clear();
  }
}

Counts Sample::estimate() const {
  const double scale =
      inner_groups_ ? static_cast<double>(groups_ - edge_groups_) / inner_groups_ : 0;
  Counts counts{edges_, 0, groups_, inner_groups_ + edge_groups_};
  counts.work.add(inner_, scale);
  // Groups that share data would count it many times, but never touch more than the span.
  for (const auto& [key, traffic] : traffic_)
    if (traffic.highest)
      counts.footprint_bytes += std::min(traffic.edge_bytes + traffic.inner_bytes * scale,
                                         static_cast<double>(traffic.highest - traffic.lowest));
  return counts;
}

}  // namespace clwhy::counting
