// Which work-groups to run, and what they say about the whole launch.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "oclgrind/counts.hpp"

namespace clwhy::counting {

// Linear indexes of at most `most` of the groups. The first and the last, which are often unlike
// the others, come early; any longer prefix is spread evenly.
std::vector<uint64_t> sampling_order(uint64_t groups, uint64_t most);

class Sample {
 public:
  explicit Sample(uint64_t groups = 0) : groups_(groups) {}

  // These add to the running group.
  void count(const Work& work) { running_.add(work); }
  void access(uint64_t buffer, bool writes, uint64_t offset, uint64_t size);

  void finish_group(uint64_t index);
  Counts estimate() const;

 private:
  // The reads, or the writes, of one buffer.
  struct Traffic {
    std::vector<std::pair<uint64_t, uint64_t>> ranges;  // of the running group
    uint64_t lowest = UINT64_MAX, highest = 0;
    double inner_bytes = 0, edge_bytes = 0;  // distinct within each group
  };

  uint64_t groups_, inner_groups_ = 0, edge_groups_ = 0;
  Work running_, inner_, edges_;
  std::map<std::pair<uint64_t, bool>, Traffic> traffic_;
};

}  // namespace clwhy::counting
