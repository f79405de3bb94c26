#include "os/memory.hpp"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

namespace clwhy::os {
namespace {

void* map_pages(size_t size, int flags, int descriptor = -1) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, descriptor, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

}  // namespace

void* allocate_pages(size_t size) {
  return map_pages(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
}
void* allocate_shared_pages(size_t size) { return map_pages(size, MAP_SHARED | MAP_ANONYMOUS); }
void* map_file(const File& file, size_t size) {
  return map_pages(size, MAP_SHARED, file.descriptor());
}
void free_pages(void* pages, size_t size) { munmap(pages, size); }

std::array<const char*, 5> folders_for_shared_memory() {
  return {"/dev/shm", getenv("XDG_RUNTIME_DIR"), getenv("TMPDIR"), "/tmp", "/data/local/tmp"};
}

void load_pages(const void* pages, size_t size) {
  constexpr int populate_for_reading = 22;  // since Linux 5.14
  if (madvise(const_cast<void*>(pages), size, populate_for_reading) == 0) return;
  for (size_t at = 0; at < size; at += 4096) (void)static_cast<const volatile char*>(pages)[at];
}

void keep_from_children(void* pages, size_t size, bool is_kept) {
  madvise(pages, size, is_kept ? MADV_DONTFORK : MADV_DOFORK);
}

void wait_for_change(const std::atomic<uint32_t>& word, uint32_t seen, uint64_t timeout_ns) {
  // Not a timespec: on 32-bit systems, that may be wider than this system call expects.
  const long timeout[] = {static_cast<long>(timeout_ns / 1'000'000'000),
                          static_cast<long>(timeout_ns % 1'000'000'000)};
  syscall(SYS_futex, &word, FUTEX_WAIT, seen, timeout);
}

void announce_change(std::atomic<uint32_t>& word) {
  word++;
  syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX);
}

}  // namespace clwhy::os
