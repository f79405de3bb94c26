// Recognises a call's whole stack in a few nanoseconds.
//
// The first call from a stack unwinds it, and notes where each return address is kept. A later call
// with the same return address and stack pointer has its caller's return address in the same place,
// and so on outwards, so reading those words again proves that the stack is the same. Where a word
// differs, as when a helper is called from a second line, that word leads to the next candidate.
#pragma once

#include "recorder/sites/modules.hpp"
#include "recorder/sites/unwind.hpp"
#include "recorder/support/words.hpp"

namespace clwhy::recorder {

struct Target;

struct Origin {
  const void* caller;    // the return address
  const void* anchor;    // a variable in the recorder's frame, which stands for the stack pointer
  const Target* target;  // null for an exported function
};

struct Site {
  uint64_t key;
  const Library* library;  // for exported functions; null if the caller gives no clue
  uint32_t id;
  uint32_t stack_bytes;  // from the anchor to the outermost frame
  uint16_t next;         // in its bucket, from 1
  uint8_t checks;
  bool from_driver;
  uint32_t offsets[max_frames - 1];  // from the anchor
  uintptr_t words[max_frames - 1];
};

// Belongs to one thread, and starts as zeros.
class SiteCache {
 public:
  [[gnu::always_inline]] const Site& find(const Origin& origin) {
    if (generation_ != code_generation) [[unlikely]]
      clear();
    const auto* anchor = static_cast<const char*>(origin.anchor);
    uint64_t key = mix(to_word(origin.caller) ^ to_word(anchor) << 17, to_word(origin.target));
    for (;;) {
      const Site* site = with_key(key);
      if (!site) [[unlikely]]
        return add(key, origin);
      // A key only names a candidate: it may collide, or hang from a site that was cleared away.
      uintptr_t word = 0;
      size_t checked = 0;
      for (; checked < site->checks; checked++) {
        word = *reinterpret_cast<const uintptr_t*>(anchor + site->offsets[checked]);
        if (word != site->words[checked]) break;
      }
      if (checked >= site->checks) return *site;
      key = mix(key + checked + 1, word);
    }
  }

 private:
  static constexpr size_t capacity = 2048;

  const Site* with_key(uint64_t key) const {
    for (size_t at = buckets_[key % capacity]; at; at = sites_[at - 1].next)
      if (sites_[at - 1].key == key) return &sites_[at - 1];
    return nullptr;
  }

  const Site& add(uint64_t key, const Origin& origin);
  void clear();

  uint32_t generation_, used_;
  uint16_t buckets_[capacity];
  Site sites_[capacity];
};

}  // namespace clwhy::recorder
