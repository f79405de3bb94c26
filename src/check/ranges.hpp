// A set of byte offsets.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace clwhy::check {

class Ranges {
 public:
  void add(uint64_t begin, uint64_t end) {
    if (begin >= end) return;
    auto at = ends_.upper_bound(begin);
    if (at != ends_.begin() && std::prev(at)->second >= begin) --at;
    for (; at != ends_.end() && at->first <= end; at = ends_.erase(at)) {
      begin = std::min(begin, at->first);
      end = std::max(end, at->second);
    }
    ends_[begin] = end;
  }

  bool holds(uint64_t begin, uint64_t end) const {
    const auto after = ends_.upper_bound(begin);
    return begin >= end || (after != ends_.begin() && std::prev(after)->second >= end);
  }

  // Calls `visit` with each part of the set that lies between the two.
  template <class Visit>
  void for_each(uint64_t begin, uint64_t end, Visit visit) const {
    auto at = ends_.upper_bound(begin);
    if (at != ends_.begin()) --at;
    for (; at != ends_.end() && at->first < end; ++at)
      if (at->second > begin) visit(std::max(begin, at->first), std::min(end, at->second));
  }

  size_t pieces() const { return ends_.size(); }

 private:
  std::map<uint64_t, uint64_t> ends_;  // by beginning; no two touch
};

}  // namespace clwhy::check
