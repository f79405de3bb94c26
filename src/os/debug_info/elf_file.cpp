// Built on libdw and not libdwfl, whose search for debug files may go to the network.
#include <elfutils/libdwelf.h>
#include <gelf.h>

#include <algorithm>

#include "os/debug_info/formats.hpp"
#include "os/debug_info/line_tables.hpp"
#include "os/paths.hpp"

namespace clwhy::os {
namespace {

struct ElfFile final : Binary {
  std::string build_id() const override;
  std::string debug_link() const override;
  bool is_arm() const override;
  bool has_lines() override { return !lines().empty(); }
  std::vector<Frame> frames_at(uint64_t address) override { return lines().frames_at(address); }
  std::string function_at(uint64_t address) override;

  struct Symbol {
    uint64_t begin, size;
    const char* name;
  };
  LineTables& lines();
  void read_symbols();

  File file_;
  std::string image_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
  std::unique_ptr<LineTables> lines_;
  std::vector<Symbol> symbols_;
  bool symbols_are_read_ = false;
};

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

}  // namespace

std::unique_ptr<Binary> open_elf(const std::string& path) {
  auto opened = std::make_unique<ElfFile>();
  opened->file_ = File::open(path.c_str(), File::Mode::read);
  if (!opened->file_) return nullptr;
  elf_version(EV_CURRENT);
  opened->elf_.reset(elf_begin(opened->file_.descriptor(), ELF_C_READ_MMAP_PRIVATE, nullptr));
  if (!opened->elf_) {  // libelf for Windows reads no files
    opened->image_ = read_file(path).value_or("");
    opened->elf_.reset(elf_memory(opened->image_.data(), opened->image_.size()));
  }
  return elf_kind(opened->elf_.get()) == ELF_K_ELF ? std::move(opened) : nullptr;
}

}  // namespace clwhy::os
