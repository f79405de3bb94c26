// Reads a loaded module's dynamic section. Unlike dlsym, this does not wait for the dynamic linker,
// which may be running a constructor or destructor that waits for this very thread.
#pragma once

#include <link.h>

#include <cstdint>

namespace clwhy::recorder {

class DynamicSection {
 public:
  explicit DynamicSection(const dl_phdr_info& module);

  uintptr_t entry(long tag) const;  // 0 if there is none

  // glibc adds the load bias to these entries, unless they are read-only.
  template <class T>
  const T* table(long tag) const {
    const uintptr_t address = entry(tag);
    return reinterpret_cast<const T*>(address && address < bias_ ? address + bias_ : address);
  }

  // What the module itself exports under this name, or null.
  void* definition_of(const char* name) const;

 private:
  void* definition_at(uint32_t index, const char* name) const;
  void* search_gnu_table(const uint32_t* words, const char* name) const;
  void* search_old_table(const uint32_t* words, const char* name) const;

  uintptr_t bias_;
  const ElfW(Dyn) * entries_ = nullptr;
};

}  // namespace clwhy::recorder
