// The inverse of encoder.hpp, for one stream. Its input is untrusted.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "trace/encoder.hpp"
#include "trace/record.hpp"

namespace clwhy::trace {

class Decoder {
 public:
  void start_chunk() {
    ticks_ = 0;
    std::memset(kinds_, 0, sizeof kinds_);
  }

  // The time comes first, so that streams can be merged before their records are decoded.
  [[gnu::always_inline]] bool take_time(std::string_view& bytes) {
    uint64_t elapsed;
    if (!take_varint(bytes, elapsed)) return false;
    ticks_ += elapsed;
    return true;
  }
  uint64_t ticks() const { return ticks_; }

  // Fills in the record's kind, words and payload. False if the bytes are malformed.
  [[gnu::always_inline]] bool take_rest(std::string_view& rest, Record& record) {
    std::string_view bytes = rest;  // a copy stays in registers while words are stored
    if (bytes.empty()) return false;
    const auto head = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    const size_t slot = head % slot_count;
    uint64_t* words = words_[slot];
    uint64_t value, flags;
    if (head != slot) {
      if (!take_varint(bytes, value) || value > UINT16_MAX) return false;
      kinds_[slot] = static_cast<Kind>(value);
      std::memset(words, 0, sizeof words_[slot]);
    }
    if (kinds_[slot] == Kind{} || !take_varint(bytes, flags)) return false;
    for (uint64_t changed = flags >> 1; changed; changed &= changed - 1) {
      if (!take_varint(bytes, value)) return false;
      const size_t i = __builtin_ctzll(changed);
      if (i < max_words) words[i] += value >> 1 ^ (0 - (value & 1));
    }
    uint64_t size = 0;
    if (flags & 1 && (!take_varint(bytes, size) || size > bytes.size())) return false;
    record.kind = kinds_[slot];
    record.words = words;
    record.payload = Payload({bytes.data(), static_cast<size_t>(size)});
    bytes.remove_prefix(size);
    rest = bytes;
    return true;
  }

  friend void fields(auto& io, Decoder& it) {
    io(it.ticks_);
    for (size_t slot = 0; slot < slot_count; slot++) {
      io(it.kinds_[slot]);
      if (it.kinds_[slot] != Kind{})
        for (uint64_t& word : it.words_[slot]) io(word);
    }
  }

 private:
  uint64_t ticks_ = 0;
  Kind kinds_[slot_count] = {};
  uint64_t words_[slot_count][max_words];  // a slot is cleared when it is defined
};

}  // namespace clwhy::trace
