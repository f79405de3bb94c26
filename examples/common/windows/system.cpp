#include "common/system.hpp"

#include <windows.h>

namespace example {

void* whole_pages(size_t bytes) {
  return VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void forbid_access(void* pages, size_t bytes) {
  DWORD before = 0;
  VirtualProtect(pages, bytes, PAGE_NOACCESS, &before);
}

// Threads do not inherit a core here, so the whole process keeps to it.
void stay_on_this_core() {
  SetProcessAffinityMask(GetCurrentProcess(), DWORD_PTR{1} << GetCurrentProcessorNumber());
}

void set_variable(const char* name, const char* value) { SetEnvironmentVariableA(name, value); }

}  // namespace example
