// Walks the dynamic linker's list of modules.
#pragma once

#include <link.h>

#include <cstdint>

namespace clwhy::recorder {

// Keeps fork() waiting. glibc does not reset the list's lock in a child, so one that was forked
// during another thread's walk would hang in its first dlopen or exception. Must not nest.
class ForkDelay {
 public:
  ForkDelay();
  ~ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
};

using ModuleVisit = bool(const dl_phdr_info& module, void* state);
bool walk_modules(ModuleVisit* visit, void* state);

// Visits modules in the order of loading until `visit` returns true, and tells whether it did. With
// every C library, the main program's name is empty.
// A call of the dynamic linker from `visit` may deadlock with another thread's dlopen.
template <class Visit>
bool find_module(Visit visit) {
  return walk_modules([](const dl_phdr_info& module,
                         void* state) -> bool { return (*static_cast<Visit*>(state))(module); },
                      &visit);
}

// The loaded segment that holds the address; null if there is none.
const ElfW(Phdr) * segment_at(const dl_phdr_info& module, uintptr_t address);
inline bool holds(const dl_phdr_info& module, const void* address) {
  return segment_at(module, reinterpret_cast<uintptr_t>(address));
}

}  // namespace clwhy::recorder
