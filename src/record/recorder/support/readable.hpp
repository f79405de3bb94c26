// Tells whether the program's pointers can be read, without a fault and without a signal handler.
#pragma once

#include <cstddef>
#include <cstdint>

namespace clwhy::recorder {

// Belongs to one thread.
class ReadableMemory {
 public:
  static constexpr size_t unreadable = SIZE_MAX;

  // Whether the bytes lie in one page that was readable before.
  [[gnu::always_inline]] bool had(const void* data, size_t size) const {
    const auto first = reinterpret_cast<uintptr_t>(data), last_page = (first + size - 1) / page;
    return first / page == last_page && known_[last_page % capacity] == last_page + 1;
  }

  // Trusts such pages, which a dangling pointer can defeat.
  [[gnu::always_inline]] bool has(const void* data, size_t size) {
    return had(data, size) || probe(reinterpret_cast<uintptr_t>(data), size, true);
  }

  // Asks the kernel afresh, unless the bytes are in the main heap.
  bool has_now(const void* data, size_t size);

  size_t string_length(const char* text);  // or `unreadable`

 private:
  static constexpr uintptr_t page = 4096;  // divides every real page size
  static constexpr size_t capacity = 128;

  bool probe(uintptr_t first, size_t size, bool trust_known);

  uintptr_t known_[capacity];  // page numbers, plus one
};

}  // namespace clwhy::recorder
