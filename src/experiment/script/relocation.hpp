// SVM and USM lie elsewhere in each run, so the pointers that data holds must follow them.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <span>
#include <string_view>

namespace clwhy::experiment {

// No call says where data holds a pointer. Any aligned 64-bit word that points into an allocation,
// or just past its end, is taken for one.
class Relocation {
 public:
  struct Range {
    uint64_t from = 0, size = 0, to = 0;
  };
  // It takes the place of those that it overlaps, which must have been freed.
  void add(Range range);
  void remove(uint64_t from) { ranges_.erase(from); }
  const Range* find(uint64_t address) const;

  // Calls visit(offset, pointer, range) for each pointer.
  template <class Visit>
  void for_each_pointer(std::string_view bytes, const Visit& visit) const {
    if (ranges_.empty()) return;
    const Range &first = ranges_.begin()->second, &last = ranges_.rbegin()->second;
    for (size_t at = 0; at + sizeof(uint64_t) <= bytes.size(); at += sizeof(uint64_t)) {
      uint64_t word;
      std::memcpy(&word, &bytes[at], sizeof word);
      if (word < first.from || word > last.from + last.size) continue;
      if (const Range* range = find(word)) visit(at, word, *range);
    }
  }
  // Rewrites each pointer, and gives their number.
  size_t apply(std::span<char> bytes) const;

 private:
  std::map<uint64_t, Range> ranges_;  // by `from`
};

// Between the recording's addresses and those of one replay.
struct AddressMap {
  Relocation to_replay, to_recording;

  void add(uint64_t recorded, uint64_t size, uint64_t replayed) {
    to_replay.add({recorded, size, replayed});
    to_recording.add({replayed, size, recorded});
  }
};

}  // namespace clwhy::experiment
