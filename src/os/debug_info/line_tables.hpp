// Addresses to files, lines and inlined functions, from one module's DWARF.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <map>
#include <vector>

#include "os/debug_info.hpp"

namespace clwhy::os {

// Reads only the units that are asked about, so a huge module costs little.
class LineTables {
 public:
  explicit LineTables(Dwarf* dwarf, uint64_t image_base = 0);
  bool empty() const { return units_.empty(); }

  // Innermost first, without modules. Empty if no unit covers the address.
  std::vector<Frame> frames_at(uint64_t address);

 private:
  struct Range {
    uint64_t begin, end;
    Dwarf_Die die, split_unit;
  };
  using Ranges = std::vector<Range>;  // sorted

  void add_ranges(Dwarf_Die die, Dwarf_Die split_unit, Ranges& ranges) const;
  void add_functions(Dwarf_Die parent, int depth, Ranges& ranges) const;
  static void sort(Ranges& ranges);
  static const Range* find(const Ranges& ranges, uint64_t address);

  uint64_t image_base_;
  Ranges units_;
  std::map<const void*, Ranges> functions_by_unit_;
};

}  // namespace clwhy::os
