#include "symbols/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <sys/stat.h>

#include <algorithm>

namespace clwhy::symbols {

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  auto opened = std::make_unique<ElfFile>();
  opened->file_.reset(fopen(path.c_str(), "rbe"));
  if (!opened->file_) return nullptr;
  elf_version(EV_CURRENT);
  opened->elf_.reset(elf_begin(fileno(opened->file_.get()), ELF_C_READ_MMAP_PRIVATE, nullptr));
  return elf_kind(opened->elf_.get()) == ELF_K_ELF ? std::move(opened) : nullptr;
}

std::string ElfFile::build_id() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_.get(), &bytes);
  return size > 0 ? std::string(static_cast<const char*>(bytes), size) : "";
}

std::string ElfFile::debug_link() const {
  GElf_Word checksum;
  const char* name = dwelf_elf_gnu_debuglink(elf_.get(), &checksum);
  return name ? name : "";
}

bool ElfFile::is_arm() const {
  GElf_Ehdr header;
  return gelf_getehdr(elf_.get(), &header) && header.e_machine == EM_ARM;
}

LineTables& ElfFile::lines() {
  if (!lines_) {
    dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
    lines_ = std::make_unique<LineTables>(dwarf_.get());
  }
  return *lines_;
}

std::string ElfFile::function_at(uint64_t address) {
  if (!symbols_are_read_) read_symbols();
  const auto after = std::upper_bound(symbols_.begin(), symbols_.end(), address,
                                      [](uint64_t at, const Symbol& it) { return at < it.begin; });
  if (after == symbols_.begin() || address - after[-1].begin >= after[-1].size) return "";
  return function_name(after[-1].name);
}

void ElfFile::read_symbols() {
  symbols_are_read_ = true;
  const uint64_t thumb_bit = is_arm();
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
      continue;
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size) continue;
      if (const char* name = elf_strptr(elf_.get(), header.sh_link, symbol.st_name))
        symbols_.push_back({symbol.st_value & ~thumb_bit, symbol.st_size, name});
    }
  }
  std::stable_sort(symbols_.begin(), symbols_.end(),
                   [](const Symbol& a, const Symbol& b) { return a.begin < b.begin; });
}

}  // namespace clwhy::symbols
