// The dynamic linker, past the recorder's own hooks. Nothing here leaves an error for dlerror().
#pragma once

#include <cstdint>

#include "record/recorder/support/spin_lock.hpp"

namespace clwhy::recorder {

using Dlsym = void*(void*, const char*);
Dlsym* real_dlsym();
int real_dlclose(void* handle);

void* next_definition_of(const char* name);

// The function that one of the recorder's hooks stands in front of.
template <class Function>
class NextFunction {
 public:
  Function* operator()(const char* name) {
    if (!known_) known_ = next_definition_of(name);
    return reinterpret_cast<Function*>(static_cast<void*>(known_));
  }

 private:
  Relaxed<void*> known_;
};

// Like dlsym, but null in place of a definition of the recorder's.
void* find_symbol(void* handle, const char* name);

bool is_in_recorder(const void* address);

// The file of the module that holds `address`: empty for the main program, null if there is none.
const char* module_path_of(const void* address);

void keep_loaded(const void* address);

struct LinkerCounts {
  uint64_t loaded, unloaded;
};
LinkerCounts linker_counts();

// In the first module that exports this name, whatever its scope; null if there is none.
void* first_definition_of(const char* name);

// A reference to a module that is already loaded.
class OpenModule {
 public:
  explicit OpenModule(const char* path);
  ~OpenModule();
  OpenModule(const OpenModule&) = delete;
  OpenModule& operator=(const OpenModule&) = delete;

  // Searches the module and what it depends on.
  void* find(const char* name) const { return handle_ ? find_symbol(handle_, name) : nullptr; }

 private:
  void* handle_;
};

}  // namespace clwhy::recorder
