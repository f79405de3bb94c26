#include "record/recorder/support/readable.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "record/recorder/support/valgrind.hpp"

namespace clwhy::recorder {
namespace {

// The kernel copies the signal set in before it rejects the operation, so this changes nothing and
// fails in one of two ways. Sandboxes allow the call, unlike process_vm_readv.
bool kernel_can_read(uintptr_t address) {
  constexpr int no_such_operation = -1;
  constexpr size_t signal_set_bytes = 8;
  const int saved = errno;
  errno = 0;
  char byte = 0;
  const iovec to{&byte, 1}, from{reinterpret_cast<void*>(address), 1};
  if (valgrind::is_running)  // which would complain of the other
    syscall(SYS_process_vm_readv, getpid(), &to, 1, &from, 1, 0);
  else
    syscall(SYS_rt_sigprocmask, no_such_operation, address, nullptr, signal_set_bytes);
  const bool readable = errno != EFAULT;
  errno = saved;
  return readable;
}

uintptr_t heap_end() { return reinterpret_cast<uintptr_t>(sbrk(0)); }

uintptr_t heap_start = UINTPTR_MAX;
[[gnu::constructor]] void note_heap_start() { heap_start = heap_end(); }

}  // namespace

bool ReadableMemory::probe(uintptr_t first, size_t size, bool trust_known) {
  if (size == 0) return true;
  if (first < page || first + size < first) return false;
  for (uintptr_t number = first / page; number <= (first + size - 1) / page; number++) {
    uintptr_t& known = known_[number % capacity];
    if (trust_known && known == number + 1) continue;
    if (!kernel_can_read(number * page)) return false;
    // Remembering none keeps clSetKernelArg off its short way, which does not pause reports.
    if (!valgrind::is_running) known = number + 1;
  }
  return true;
}

bool ReadableMemory::has_now(const void* data, size_t size) {
  const auto first = reinterpret_cast<uintptr_t>(data), end = heap_end();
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
