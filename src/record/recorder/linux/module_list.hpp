// Walks the dynamic linker's list of modules.
#pragma once

#include <link.h>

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

// Visits modules in the order of loading until `visit` returns true, and tells whether it did.
// A call of the dynamic linker from `visit` may deadlock with another thread's dlopen.
template <class Visit>
bool find_module(Visit visit) {
  const ForkDelay delay;
  return dl_iterate_phdr([](dl_phdr_info* module, size_t,
                            void* state) -> int { return (*static_cast<Visit*>(state))(*module); },
                         &visit);
}

}  // namespace clwhy::recorder
