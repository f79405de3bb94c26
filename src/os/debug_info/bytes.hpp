// Little-endian fields of files that may be damaged. Whatever lies past the end is zero or empty.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <string>
#include <string_view>

namespace clwhy::os {

class Bytes {
 public:
  explicit Bytes(std::string_view bytes = {}) : bytes_(bytes) {}
  explicit Bytes(std::string&&) = delete;

  bool empty() const { return bytes_.empty(); }
  size_t size() const { return bytes_.size(); }
  std::string_view all() const { return bytes_; }

  Bytes from(uint64_t at, uint64_t most = UINT64_MAX) const {
    return Bytes(bytes_.substr(std::min<uint64_t>(at, size()), most));
  }
  uint32_t u8(uint64_t at) const { return number<uint8_t>(at); }
  uint32_t u16(uint64_t at) const { return number<uint16_t>(at); }
  uint32_t u32(uint64_t at) const { return number<uint32_t>(at); }
  uint64_t u64(uint64_t at) const { return number<uint64_t>(at); }
  std::string_view text(uint64_t at = 0) const {  // up to a NUL
    const std::string_view rest = from(at).bytes_;
    return rest.substr(0, rest.find('\0'));
  }

  // Removes the front, and gives it.
  Bytes take(uint64_t count) {
    const Bytes front = from(0, count);
    *this = from(count);
    return front;
  }

 private:
  template <class T>
  T number(uint64_t at) const {
    T value = 0;
    if (from(at).size() >= sizeof value) std::memcpy(&value, &bytes_[at], sizeof value);
    return value;
  }

  std::string_view bytes_;
};

// Reads only the parts that are asked for, since a driver's DLL or a PDB may have gigabytes.
class PartialFile {
 public:
  explicit PartialFile(const std::string& path)
      : stream_(path, std::ios::binary | std::ios::ate),
        size_(std::max<std::streamoff>(stream_.tellg(), 0)) {}

  uint64_t size() const { return size_; }

  std::string read(uint64_t at, uint64_t most) {
    std::string bytes;
    append(bytes, at, most);
    return bytes;
  }

  void append(std::string& bytes, uint64_t at, uint64_t most) {
    if (at >= size_) return;
    const size_t before = bytes.size();
    bytes.resize(before + std::min(most, size_ - at));
    stream_.clear();
    stream_.seekg(at).read(&bytes[before], bytes.size() - before);
  }

 private:
  std::ifstream stream_;
  uint64_t size_;
};

}  // namespace clwhy::os
