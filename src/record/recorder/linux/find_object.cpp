// Where glibc has _dl_find_object, libgcc's unwinder relies on it to find a module's tables. This
// hidden definition lets that unwinder work on musl too.
#include <dlfcn.h>

#if defined(DLFO_STRUCT_HAS_EH_DBASE)
#include <span>

#include "os/linux/c_library.hpp"
#include "record/recorder/entry/linker.hpp"
#include "record/recorder/linux/module_list.hpp"

namespace clwhy::recorder {
namespace {

// The unwinder's caller already delays fork(), so this does without find_module.
int find_object_in_list(void* address, dl_find_object* result) {
  *result = {.dlfo_map_start = address};
  const auto visit = [](dl_phdr_info* module, size_t, void* data) -> int {
    auto& found = *static_cast<dl_find_object*>(data);
    if (!holds(*module, found.dlfo_map_start)) return false;
    for (const ElfW(Phdr) & part : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      if (part.p_type != DLFO_EH_SEGMENT_TYPE) continue;
      found.dlfo_eh_frame = reinterpret_cast<void*>(module->dlpi_addr + part.p_vaddr);
#if DLFO_STRUCT_HAS_EH_COUNT
      found.dlfo_eh_count = part.p_memsz / 8;
#endif
    }
    return true;
  };
  return dl_iterate_phdr(visit, result) ? 0 : -1;
}

constinit auto* object_finder = find_object_in_list;

[[gnu::constructor]] void prefer_glibcs_finder() {
  if (os::c_library() != os::CLibrary::glibc) return;
  if (void* glibcs = next_definition_of("_dl_find_object"))
    object_finder = reinterpret_cast<decltype(object_finder)>(glibcs);
}

}  // namespace

[[gnu::used]] int find_object(void* address, dl_find_object* result) asm("_dl_find_object");
int find_object(void* address, dl_find_object* result) { return object_finder(address, result); }

}  // namespace clwhy::recorder
#endif
