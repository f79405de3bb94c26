#include "record/recorder/support/readable.hpp"

#include <algorithm>
#include <cstring>

#include "record/recorder/support/system.hpp"
#include "record/recorder/support/valgrind.hpp"

namespace clwhy::recorder {
namespace {

uintptr_t heap_start = UINTPTR_MAX;
[[gnu::constructor]] void note_heap_start() { heap_start = system::heap_end(); }

}  // namespace

bool ReadableMemory::probe(uintptr_t first, size_t size, bool trust_known) {
  if (size == 0) return true;
  if (first < page || first + size < first) return false;
  for (uintptr_t number = first / page; number <= (first + size - 1) / page; number++) {
    uintptr_t& known = known_[number % capacity];
    if (trust_known && known == number + 1) continue;
    // Where memory is tagged, the start of the page may belong to another allocation.
    if (!system::can_read(std::max(number * page, first & ~uintptr_t{7}))) return false;
    // Remembering none keeps clSetKernelArg off its short way, which does not pause reports.
    if (!valgrind::is_running) known = number + 1;
  }
  return true;
}

bool ReadableMemory::has_now(const void* data, size_t size) {
  const auto first = reinterpret_cast<uintptr_t>(data), end = system::heap_end();
  return probe(first, size, first >= heap_start && first < end && size <= end - first);
}

size_t ReadableMemory::string_length(const char* text) {
  for (size_t length = 0;;) {
    if (!has(text + length, 1)) return unreadable;
    const size_t rest = page - reinterpret_cast<uintptr_t>(text + length) % page;
    const size_t found = strnlen(text + length, rest);
    length += found;
    if (found < rest) return length;
  }
}

}  // namespace clwhy::recorder
