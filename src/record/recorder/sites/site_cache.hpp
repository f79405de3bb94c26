// Recognises a call's whole stack in a few nanoseconds.
//
// The first call from a stack unwinds it, and notes where each return address is kept. A later call
// with the same return address and stack pointer has its caller's return address in the same place,
// and so on outwards, so reading those words again proves that the stack is the same. Where a word
// differs, as when a helper is called from a second line, that word leads to the next candidate.
#pragma once

#include <algorithm>

#include "record/recorder/sites/modules.hpp"
#include "record/recorder/sites/unwind.hpp"
#include "record/recorder/support/words.hpp"

namespace clwhy::recorder {

struct Target;

struct Origin {
  const void* caller;    // the return address
  const void* anchor;    // a place in the recorder's frame, which stands for the stack pointer
  const Target* target;  // null for an exported function
};

struct Site {
  const Library* library;  // for exported functions; null if the caller gives no clue
  uint32_t id;
  uint32_t stack_bytes;  // from the anchor to the outermost frame
  uint8_t checks;
  bool from_driver;
  uint32_t offsets[max_frames - 1];  // from the anchor
  uintptr_t words[max_frames - 1];
};

// Unwinds the calling thread's stack, and puts it on record if it is new to the process.
[[gnu::cold]] Site examine_site(const Origin& origin);
// The same for a stack that is no call's.
uint32_t site_of_stack(Stream& stream, const Stack& stack);

// Belongs to one thread, and starts as zeros.
class SiteCache {
 public:
  static constexpr size_t capacity = 2048;

  [[gnu::always_inline]] const Site& find(const Origin& origin) {
    if (generation_ != code_generation) [[unlikely]]
      clear();
    const auto* anchor = static_cast<const char*>(origin.anchor);
    for (Key key = key_of(origin);;) {
      const Node* node = buckets_[key.bucket()];
      while (node && node->key != key) node = node->next;
      if (!node) [[unlikely]]
        return add(key.place, key.word, key.way, origin.caller, anchor, origin.target);
      const Site& site = node->site;
      uintptr_t word = 0;
      size_t checked = 0;
      for (; checked < site.checks; checked++) {
        word = *reinterpret_cast<const uintptr_t*>(anchor + site.offsets[checked]);
        if (word != site.words[checked]) break;
      }
      if (checked >= site.checks) [[likely]]
        return site;
      key = {node, word, checked};
    }
  }

 private:
  static constexpr int bucket_bits = 10;

  // Compared whole, so that no collision of hashes can take one stack for another. It is an origin,
  // or else a candidate, the word that differed from it, and which word that was.
  struct Key {
    const void* place;
    uintptr_t word, way;

    bool operator==(const Key&) const = default;
    size_t bucket() const {
      return static_cast<uint32_t>((to_word(place) + word + way) * 0x9e3779b1) >>
             (32 - bucket_bits);
    }
  };
  struct Node {
    Key key;
    const Node* next;  // in its bucket
    Site site;
  };

  static Key key_of(const Origin& origin) {
    return {origin.anchor, reinterpret_cast<uintptr_t>(origin.caller),
            reinterpret_cast<uintptr_t>(origin.target)};
  }

  // Takes its arguments one by one, so that `find` keeps them in registers.
  [[gnu::cold, gnu::noinline]] const Site& add(const void* place, uintptr_t word, uintptr_t way,
                                               const void* caller, const void* anchor,
                                               const Target* target) {
    const Origin origin{caller, anchor, target};
    const bool is_full = used_ == capacity;
    if (is_full) clear();
    const Key key = is_full ? key_of(origin) : Key{place, word, way};
    Node& node = nodes_[used_++];
    node = {key, buckets_[key.bucket()], examine_site(origin)};
    buckets_[key.bucket()] = &node;
    return node.site;
  }

  [[gnu::cold, gnu::noinline]] void clear() {
    generation_ = code_generation;
    used_ = 0;
    std::fill(std::begin(buckets_), std::end(buckets_), nullptr);
  }

  uint32_t generation_, used_;
  const Node* buckets_[1 << bucket_bits];
  Node nodes_[capacity];
};

}  // namespace clwhy::recorder
