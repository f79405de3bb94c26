#include "experiment/script/relocation.hpp"

namespace clwhy::experiment {

void Relocation::add(Range range) {
  if (const Range* earlier = find(range.from);
      earlier && range.from - earlier->from < earlier->size)
    remove(earlier->from);
  for (auto next = ranges_.lower_bound(range.from);
       next != ranges_.end() && next->first - range.from < range.size;)
    next = ranges_.erase(next);
  ranges_[range.from] = range;
}

const Relocation::Range* Relocation::find(uint64_t address) const {
  auto found = ranges_.upper_bound(address);
  if (found == ranges_.begin()) return nullptr;
  const Range& range = (--found)->second;
  return address - range.from <= range.size ? &range : nullptr;
}

size_t Relocation::apply(std::span<char> bytes) const {
  size_t count = 0;
  for_each_pointer({bytes.data(), bytes.size()}, [&](size_t at, uint64_t word, const Range& range) {
    word += range.to - range.from;
    std::memcpy(&bytes[at], &word, sizeof word);
    count++;
  });
  return count;
}

}  // namespace clwhy::experiment
