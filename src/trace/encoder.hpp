// Turns records into bytes, on the recorder's hot path. Needs no library.
//
// Programs repeat themselves, so a record is stored as its difference from the last record in the
// same slot, one of 128 that the writer picks freely:
//
//   varint  time since the previous record
//   byte    slot; with bit 7 set, `varint kind` follows and the slot's words become zero
//   varint  bit 0: a payload follows; bit i + 1: word i differs
//   varint  for each word that differs, the zigzag difference
//   varint  payload size, then the payload: (byte key, varint size, bytes) for each attachment
//
// Time and slots start afresh in each chunk, so that damage ends with its chunk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "trace/records.hpp"

namespace clwhy::trace {

inline constexpr size_t slot_count = 128;
inline constexpr size_t max_varint = 10;
inline constexpr size_t max_record_head = max_varint * (max_words + 4);  // all but the payload
inline constexpr size_t max_attachment_head = 1 + max_varint;
inline constexpr size_t max_payload = size_t{64} << 20;  // with its prefixes

inline uint8_t* put_varint(uint8_t* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<uint8_t>(value | 0x80);
  *out++ = static_cast<uint8_t>(value);
  return out;
}

constexpr size_t varint_size(uint64_t value) {
  size_t size = 1;
  for (; value >= 0x80; value >>= 7) size++;
  return size;
}

constexpr size_t attachment_size(size_t bytes) { return 1 + varint_size(bytes) + bytes; }

// The attachment's `size` bytes go at the returned address.
inline uint8_t* put_attachment_head(uint8_t* out, uint8_t key, size_t size) {
  *out++ = key;
  return put_varint(out, size);
}

// All-zero bytes are a fresh encoder.
class Encoder {
 public:
  void start_chunk() {
    time_ = 0;
    std::memset(kinds_, 0, sizeof kinds_);
  }

  // Writes all but the payload, which goes at the returned address. In one slot, a kind must always
  // come with the same `count`. Any `slot` is correct; records that resemble each other should
  // share one.
  [[gnu::always_inline]] uint8_t* put(uint8_t* out, size_t slot, Kind kind, uint64_t time,
                                      const uint64_t* words, size_t count, size_t payload_size) {
    slot %= slot_count;
    uint64_t* last = words_[slot];
    if (time < time_) time = time_;
    out = put_varint(out, time - time_);
    time_ = time;
    if (kinds_[slot] == kind) {
      *out++ = static_cast<uint8_t>(slot);
    } else {
      *out++ = static_cast<uint8_t>(slot | slot_count);
      out = put_varint(out, static_cast<uint16_t>(kind));
      kinds_[slot] = kind;
      std::memset(last, 0, count * sizeof *last);
    }
    // Most words repeat, and cost one comparison. Only those past the mask's first byte decide how
    // much room it needs.
    constexpr size_t in_first_byte = 6;
    uint32_t mask = payload_size != 0;
#pragma GCC unroll 20
    for (size_t i = in_first_byte; i < count; i++)
      if (words[i] != last[i]) mask |= 2U << i;
    uint8_t* const mask_place = out;
    out += varint_size(mask);
#pragma GCC unroll 20
    for (size_t i = 0; i < count; i++) {
      const uint64_t difference = words[i] - last[i];
      if (!difference) continue;
      mask |= 2U << i;
      out = put_varint(out, difference << 1 ^ (0 - (difference >> 63)));
      last[i] += difference;
    }
    put_varint(mask_place, mask);
    return payload_size ? put_varint(out, payload_size) : out;
  }

 private:
  uint64_t time_ = 0;
  Kind kinds_[slot_count] = {};
  uint64_t words_[slot_count][max_words] = {};
};

}  // namespace clwhy::trace
