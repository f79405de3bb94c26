// Windows programs and DLLs: their identity, their names of functions, and the DWARF that MinGW
// puts in them. The offsets are those of Microsoft's "PE Format".
#include <gelf.h>
#include <zlib.h>

#include <optional>
#include <span>

#include "os/debug_info/bytes.hpp"
#include "os/debug_info/formats.hpp"
#include "os/debug_info/line_tables.hpp"

namespace clwhy::os {
namespace {

class PeFile final : public Binary {
 public:
  explicit PeFile(const std::string& path) : file_(path) {}
  bool read_headers();

  std::string build_id() const override { return build_id_; }
  std::string debug_link() const override { return debug_link_; }
  bool has_checksum_of(const std::string& path) const override;
  // Beside a PDB, the DWARF may be just that of MinGW's start-up code.
  bool has_lines() override { return !has_pdb_ && !lines().empty(); }
  std::vector<Frame> frames_at(uint64_t address) override {
    return lines().frames_at(image_base_ + address);
  }
  std::string function_at(uint64_t address) override;

 private:
  enum Table { exports = 0, exceptions = 3, debug = 6 };
  struct Section {
    std::string name;
    uint32_t address, size, offset;
  };
  static constexpr uint64_t symbol_size = 18;

  std::string read_at(uint32_t address, uint32_t most);
  std::string read_table(Table table);
  void read_debug_links();
  void mend_clangs_names(std::span<char> tables) const;
  std::string dwarf_as_elf();
  LineTables& lines();
  void read_names();
  uint32_t start_of_function(uint64_t address);

  PartialFile file_;
  uint64_t image_base_ = 0, symbols_offset_ = 0, symbols_size_ = 0;
  std::string tables_, build_id_, debug_link_;
  bool has_pdb_ = false;
  std::optional<uint32_t> debug_checksum_;
  std::vector<Section> sections_;

  std::string elf_image_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
  std::unique_ptr<LineTables> lines_;

  std::optional<std::string> functions_;  // the table for unwinding, sorted by address
  std::map<uint32_t, std::string> names_;
};

bool PeFile::read_headers() {
  const std::string dos = file_.read(0, 64);
  const uint64_t start = Bytes(dos).u32(60);
  const std::string headers = file_.read(start, 24 + 240);
  const Bytes coff = Bytes(headers).from(4), optional = coff.from(20, coff.u16(16));
  constexpr uint32_t has_64_bits = 0x20b;
  if (Bytes(headers).text() != "PE" || optional.u16(0) != has_64_bits) return false;
  image_base_ = optional.u64(24);
  tables_ = optional.from(112).all();
  symbols_offset_ = coff.u32(8);
  symbols_size_ = coff.u32(12) * symbol_size;
  for (const Bytes part : {coff.from(4, 4), optional.from(56, 4), optional.from(64, 4)})
    build_id_ += part.all();  // TimeDateStamp, SizeOfImage and CheckSum

  const std::string table = file_.read(start + 24 + coff.u16(16), uint64_t{coff.u16(2)} * 40);
  for (Bytes left(table); !left.empty();) {
    const Bytes header = left.take(40);
    std::string name(header.from(0, 8).text());
    if (name.starts_with('/')) {  // a long one, among the symbols' strings
      name = file_.read(symbols_offset_ + symbols_size_ + std::strtoul(&name[1], nullptr, 10), 32);
      name.resize(Bytes(name).text().size());
    }
    sections_.push_back(
        {name, header.u32(12), std::min(header.u32(8), header.u32(16)), header.u32(20)});
  }
  read_debug_links();
  return true;
}

std::string PeFile::read_at(uint32_t address, uint32_t most) {
  for (const Section& section : sections_)
    if (const uint32_t into = address - section.address; into < section.size)
      return file_.read(uint64_t{section.offset} + into, std::min(most, section.size - into));
  return "";
}

std::string PeFile::read_table(Table table) {
  return read_at(Bytes(tables_).u32(8 * table), Bytes(tables_).u32(8 * table + 4));
}

void PeFile::read_debug_links() {
  constexpr uint32_t code_view = 2, most = 4096;
  const std::string entries = read_table(debug);
  for (Bytes left(entries); !left.empty();) {
    const Bytes entry = left.take(28);
    if (entry.u32(12) != code_view) continue;
    const std::string record = read_at(entry.u32(20), std::min(entry.u32(16), most));
    if (record.size() < 24 || !record.starts_with("RSDS")) continue;
    build_id_ = record.substr(4, 20);
    debug_link_ = Bytes(record).text(24);
    has_pdb_ = !debug_link_.empty();
    break;
  }
  for (const Section& section : sections_)
    if (section.name == ".gnu_debuglink") {
      const std::string link = read_at(section.address, most);
      debug_link_ = Bytes(link).text();
      debug_checksum_ = Bytes(link).u32(debug_link_.size() / 4 * 4 + 4);
    }
}

bool PeFile::has_checksum_of(const std::string& path) const {
  if (!debug_checksum_) return false;
  PartialFile other(path);
  uLong checksum = 0;
  for (uint64_t at = 0, step = 1 << 20; at < other.size(); at += step) {
    const std::string part = other.read(at, step);
    checksum = crc32(checksum, reinterpret_cast<const Bytef*>(part.data()), part.size());
  }
  return checksum == debug_checksum_;
}

// In the headers of DWARF 5's line tables, Clang 14 gives the addresses of names where their
// offsets in .debug_line_str belong.
void PeFile::mend_clangs_names(std::span<char> tables) const {
  const auto strings = std::ranges::find(sections_, ".debug_line_str", &Section::name);
  if (strings == sections_.end()) return;
  const auto base = static_cast<uint32_t>(image_base_ + strings->address);
  constexpr std::string_view folders_by_offset = "\1\1\x1f";
  constexpr size_t folders = 30;  // after the twelve standard opcodes' lengths
  for (Bytes left(std::string_view(tables.data(), tables.size())); !left.empty();) {
    const size_t start = tables.size() - left.size();
    const Bytes table = left.take(4 + uint64_t{left.u32(0)});
    const Bytes header = table.from(0, 12 + uint64_t{table.u32(8)});
    if (header.u16(4) != 5 || header.from(folders, 3).all() != folders_by_offset ||
        header.u32(folders + 4) < strings->size)
      continue;
    for (size_t at = folders + 4; at + 4 <= header.size(); at++)
      if (const uint32_t offset = header.u32(at) - base; offset < strings->size) {
        std::memcpy(&tables[start + at], &offset, 4);
        at += 3;
      }
  }
}

// libdw reads DWARF from ELF alone, so this makes an ELF image of the sections that lines need.
std::string PeFile::dwarf_as_elf() {
  std::string image(sizeof(Elf64_Ehdr), '\0'), names(1, '\0');
  std::vector<Elf64_Shdr> headers(1);
  for (const char* short_name :
       {"info", "abbrev", "line", "line_str", "str", "str_offsets", "addr", "ranges", "rnglists"}) {
    const std::string name = short_name;
    const auto section = std::ranges::find(sections_, ".debug_" + name, &Section::name);
    if (section == sections_.end()) continue;
    const size_t offset = image.size();
    file_.append(image, section->offset, section->size);
    if (name == "line") mend_clangs_names(std::span(image).subspan(offset));
    headers.push_back({.sh_name = static_cast<uint32_t>(names.size()),
                       .sh_type = SHT_PROGBITS,
                       .sh_offset = offset,
                       .sh_size = image.size() - offset});
    image += '\0';  // ends a string that damage has left open
    names += section->name + '\0';
  }
  headers.push_back({.sh_type = SHT_STRTAB, .sh_offset = image.size(), .sh_size = names.size()});
  image += names;
  image.resize(image.size() / 8 * 8 + 8);
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_EXEC,
      .e_machine = EM_X86_64,
      .e_version = EV_CURRENT,
      .e_shoff = image.size(),
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<uint16_t>(headers.size()),
      .e_shstrndx = static_cast<uint16_t>(headers.size() - 1)};
  std::memcpy(image.data(), &header, sizeof header);
  image.append(reinterpret_cast<const char*>(headers.data()), headers.size() * sizeof(Elf64_Shdr));
  return image;
}

LineTables& PeFile::lines() {
  if (!lines_) {
    elf_version(EV_CURRENT);
    elf_image_ = dwarf_as_elf();
    elf_.reset(elf_memory(elf_image_.data(), elf_image_.size()));
    dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
    lines_ = std::make_unique<LineTables>(dwarf_.get(), image_base_);
  }
  return *lines_;
}

void PeFile::read_names() {
  constexpr uint32_t function_type = 0x20, longest = 4096;
  const std::string symbols = symbols_offset_ ? file_.read(symbols_offset_, UINT32_MAX) : "";
  const Bytes strings = Bytes(symbols).from(symbols_size_);
  for (Bytes left = Bytes(symbols).from(0, symbols_size_); !left.empty();) {
    const Bytes symbol = left.take(symbol_size * (1 + left.u8(17)));  // with its extra records
    if (const size_t section = symbol.u16(12) - 1;
        section < sections_.size() && symbol.u16(14) == function_type)
      names_.emplace(
          sections_[section].address + symbol.u32(8),
          (symbol.u32(0) ? symbol.from(0, 8) : strings.from(symbol.u32(4), longest)).text());
  }

  const std::string table = read_table(exports);
  const auto at = [&](uint32_t address) {
    return Bytes(table).from(address - Bytes(tables_).u32(8 * exports));
  };
  const Bytes header(table), addresses = at(header.u32(28));
  Bytes names = at(header.u32(32)).from(0, uint64_t{header.u32(24)} * 4);
  for (Bytes ordinals = at(header.u32(36)); !names.empty();)
    names_.emplace(addresses.u32(ordinals.take(2).u16(0) * 4),
                   at(names.take(4).u32(0)).from(0, longest).text());
}

// Symbols have no sizes, but every function that calls another has an entry for unwinding.
uint32_t PeFile::start_of_function(uint64_t address) {
  constexpr size_t entry_size = 12;
  const Bytes table(*functions_);
  size_t low = 0;
  for (size_t high = table.size() / entry_size; high - low > 1;) {
    const size_t middle = (low + high) / 2;
    (table.u32(middle * entry_size) <= address ? low : high) = middle;
  }
  std::string entry(table.from(low * entry_size, entry_size).all());
  if (address < Bytes(entry).u32(0) || address >= Bytes(entry).u32(4)) return 0;
  // MSVC splits a function into parts, each of which is chained to an earlier one.
  constexpr uint32_t is_chained = 4 << 3, longest_chain = 32, largest_info = 528;
  for (uint32_t step = 0; step < longest_chain; step++) {
    const std::string info = read_at(Bytes(entry).u32(8), largest_info);
    if (!(Bytes(info).u8(0) & is_chained)) break;
    entry = Bytes(info).from(4 + (Bytes(info).u8(2) + 1) / 2 * 4, entry_size).all();
  }
  return Bytes(entry).u32(0);
}

std::string PeFile::function_at(uint64_t address) {
  if (!functions_) {
    functions_ = read_table(exceptions);
    read_names();
    names_.erase(0);
  }
  const auto found = names_.find(start_of_function(address));
  return found == names_.end() ? "" : function_name(found->second.c_str());
}

}  // namespace

std::unique_ptr<Binary> open_pe(const std::string& path) {
  auto opened = std::make_unique<PeFile>(path);
  return opened->read_headers() ? std::move(opened) : nullptr;
}

}  // namespace clwhy::os
