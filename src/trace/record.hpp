// A record as a reader hands it out.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "trace/records.hpp"

namespace clwhy::trace {

// Reads a varint from the front of `bytes`. False if it is cut short or too long.
[[gnu::always_inline]] inline bool take_varint(std::string_view& bytes, uint64_t& value) {
  if (!bytes.empty() && static_cast<uint8_t>(bytes.front()) < 0x80) [[likely]] {
    value = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    return true;
  }
  value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

// A list attachment. Entries past the end read as zero.
class List {
 public:
  explicit List(std::string_view bytes = {}) : bytes_(bytes) {}
  size_t size() const { return bytes_.size() / 8; }
  bool empty() const { return bytes_.size() < 8; }
  uint64_t operator[](size_t i) const {
    uint64_t value = 0;
    if (i < size()) std::memcpy(&value, bytes_.data() + i * 8, 8);
    return value;
  }

 private:
  std::string_view bytes_;
};

// The attachments of one record.
class Payload {
 public:
  Payload() = default;
  explicit Payload(std::string_view bytes) : bytes_(bytes) {}
  std::string_view bytes() const { return bytes_; }

  std::optional<std::string_view> find(int key) const {
    for (std::string_view rest = bytes_; !rest.empty();) {
      const auto found = static_cast<uint8_t>(rest.front());
      rest.remove_prefix(1);
      uint64_t size;
      if (!take_varint(rest, size) || size > rest.size()) break;
      if (found == key) return rest.substr(0, size);
      rest.remove_prefix(size);
    }
    return std::nullopt;
  }
  std::string_view text(int key) const { return find(key).value_or(std::string_view()); }
  List list(int key) const { return List(text(key)); }

 private:
  std::string_view bytes_;
};

// Valid only while the sink handles it.
struct Record {
  Kind kind;
  uint32_t process, stream;
  int64_t time_ns;        // CLOCK_MONOTONIC on the recording machine
  const uint64_t* words;  // max_words of them
  Payload payload;
  uint64_t number = 0;  // how many records of the run come before it

  uint64_t operator[](size_t word) const { return words[word]; }
};

}  // namespace clwhy::trace
