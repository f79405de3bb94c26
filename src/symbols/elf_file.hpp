// One executable, library or debug file on this machine.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "symbols/line_tables.hpp"

namespace clwhy::symbols {

// Built on libdw and not libdwfl, whose search for debug files may go to the network.
class ElfFile {
 public:
  // Null unless the path is a regular ELF file.
  static std::unique_ptr<ElfFile> open(const std::string& path);

  std::string build_id() const;    // raw bytes; empty if it has none
  std::string debug_link() const;  // the name of its separate debug file, if any
  bool is_arm() const;

  LineTables& lines();
  std::string function_at(uint64_t address);  // from the symbol tables; empty if none covers it

 private:
  struct Symbol {
    uint64_t begin, size;
    const char* name;
  };
  void read_symbols();

  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, fclose};
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
  std::unique_ptr<LineTables> lines_;
  std::vector<Symbol> symbols_;
  bool symbols_are_read_ = false;
};

}  // namespace clwhy::symbols
