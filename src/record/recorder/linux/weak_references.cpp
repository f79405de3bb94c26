// A program may test a weak reference to learn whether its OpenCL has a function. The dynamic
// linker has just bound all such references to the recorder's exports; those with nothing behind
// them are made null again before the program starts.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

#include "record/recorder/entry/linker.hpp"
#include "record/recorder/linux/dynamic_section.hpp"
#include "record/recorder/linux/module_list.hpp"

namespace clwhy::recorder {
namespace {

#if defined(__arm__)
using Relocation = ElfW(Rel);
constexpr auto relocations_tag = DT_REL, size_tag = DT_RELSZ, relative_count_tag = DT_RELCOUNT;
size_t symbol_of(const Relocation& it) { return ELF32_R_SYM(it.r_info); }
bool fills_address_table(const Relocation& it) { return ELF32_R_TYPE(it.r_info) == R_ARM_GLOB_DAT; }
#else
using Relocation = ElfW(Rela);
constexpr auto relocations_tag = DT_RELA, size_tag = DT_RELASZ, relative_count_tag = DT_RELACOUNT;
size_t symbol_of(const Relocation& it) { return ELF64_R_SYM(it.r_info); }
bool fills_address_table(const Relocation& it) {
  const auto type = ELF64_R_TYPE(it.r_info);
  return type == R_X86_64_GLOB_DAT || type == R_AARCH64_GLOB_DAT;
}
#endif

// Whether the linker made the page read-only after relocating it.
bool is_sealed(const dl_phdr_info& module, uintptr_t page, uintptr_t size) {
  for (const ElfW(Phdr) & part : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    const uintptr_t first = module.dlpi_addr + part.p_vaddr, end = first + part.p_memsz;
    if (part.p_type == PT_GNU_RELRO && page >= (first & -size) && page < (end & -size)) return true;
  }
  return false;
}

void unbind(const dl_phdr_info& module, void** reference) {
  const auto page_size = static_cast<uintptr_t>(getpagesize());
  const uintptr_t page = reinterpret_cast<uintptr_t>(reference) & -page_size;
  const bool sealed = is_sealed(module, page, page_size);
  if (sealed && mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ | PROT_WRITE)) return;
  *reference = nullptr;
  if (sealed) mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ);
}

void unbind_missing_functions(const dl_phdr_info& module) {
  const DynamicSection dynamic(module);
  const auto* relocations = dynamic.table<Relocation>(relocations_tag);
  const auto* symbols = dynamic.table<ElfW(Sym)>(DT_SYMTAB);
  const char* names = dynamic.table<char>(DT_STRTAB);
  const size_t count = dynamic.entry(size_tag) / sizeof(Relocation);
  for (size_t i = dynamic.entry(relative_count_tag); i < count; i++) {
    auto** reference = reinterpret_cast<void**>(module.dlpi_addr + relocations[i].r_offset);
    if (!fills_address_table(relocations[i]) || !is_in_recorder(*reference)) continue;
    const ElfW(Sym)& symbol = symbols[symbol_of(relocations[i])];
    const char* name = names + symbol.st_name;
    if (symbol.st_shndx == SHN_UNDEF && ELF32_ST_BIND(symbol.st_info) == STB_WEAK &&
        name[0] == 'c' && name[1] == 'l' && name[2] <= 'Z' && !find_symbol(RTLD_NEXT, name))
      unbind(module, reference);
  }
}

[[gnu::constructor]] void unbind_weak_references() {
  // A constructor runs before the program, or under the linker's lock, so `visit` may use dlsym.
  find_module([](const dl_phdr_info& module) {
    unbind_missing_functions(module);
    return false;
  });
}

}  // namespace
}  // namespace clwhy::recorder
