#include "common/system.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <cstdlib>

namespace example {

void* whole_pages(size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

void forbid_access(void* pages, size_t bytes) { mprotect(pages, bytes, PROT_NONE); }

void stay_on_this_core() {
  cpu_set_t one_core;
  CPU_ZERO(&one_core);
  CPU_SET(sched_getcpu(), &one_core);
  sched_setaffinity(0, sizeof one_core, &one_core);
}

void set_variable(const char* name, const char* value) { setenv(name, value, 1); }

}  // namespace example
