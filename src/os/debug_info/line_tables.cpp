#include "os/debug_info/line_tables.hpp"

#include <dwarf.h>

#include <algorithm>

#include "text/paths.hpp"

namespace clwhy::os {
namespace {

constexpr int max_nesting = 200;

const char* text_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

Dwarf_Word number_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &number);
  return number;
}

std::string name_of_function(Dwarf_Die& die) {
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name})
    if (const char* mangled = text_attribute(die, name)) return function_name(mangled);
  const char* name = text_attribute(die, DW_AT_name);
  return name ? name : "";
}

std::string source_path(Dwarf_Die& unit, const char* file) {
  if (!file) return "";
  const char* folder = text_attribute(unit, DW_AT_comp_dir);
  return text::native_path(file, folder ? folder : "");
}

Frame place_of_inlining(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Files* files = nullptr;
  const char* file =
      dwarf_getsrcfiles(&unit, &files, nullptr) == 0
          ? dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), nullptr, nullptr)
          : nullptr;
  return {.file = source_path(unit, file),
          .line = static_cast<uint32_t>(number_attribute(inlined, DW_AT_call_line))};
}

Frame place_of_address(Dwarf_Die& unit, uint64_t address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  int line = 0;
  if (!row || dwarf_lineno(row, &line) != 0) return {};
  return {.file = source_path(unit, dwarf_linesrc(row, nullptr, nullptr)),
          .line = static_cast<uint32_t>(line)};
}

// Appends the calls that were inlined at the address, outermost first.
void add_inlined_calls(Dwarf_Die scope, uint64_t address, std::vector<Dwarf_Die>& chain) {
  Dwarf_Die child;
  for (int status = dwarf_child(&scope, &child); status == 0;) {
    if (dwarf_haspc(&child, address) != 1) {
      status = dwarf_siblingof(&child, &child);
      continue;
    }
    if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) chain.push_back(child);
    scope = child;
    status = dwarf_child(&scope, &child);
  }
}

}  // namespace

// Not through .debug_aranges, which Clang leaves out.
LineTables::LineTables(Dwarf* dwarf, uint64_t image_base) : image_base_(image_base) {
  Dwarf_Die unit, split;
  uint8_t type = 0;
  for (Dwarf_CU* at = nullptr;
       dwarf && dwarf_get_units(dwarf, at, &at, nullptr, &type, &unit, &split) == 0;)
    add_ranges(unit, type == DW_UT_skeleton && split.addr ? split : unit, units_);
  sort(units_);
}

std::vector<Frame> LineTables::frames_at(uint64_t address) {
  const Range* covering = find(units_, address);
  if (!covering) return {};
  Dwarf_Die unit = covering->die;
  const auto [entry, is_new] = functions_by_unit_.try_emplace(unit.addr);
  if (is_new) {
    add_functions(covering->split_unit, 0, entry->second);
    sort(entry->second);
  }

  std::vector<Frame> frames = {place_of_address(unit, address)};
  const Range* function = find(entry->second, address);
  if (!function) return frames;
  std::vector<Dwarf_Die> chain = {function->die};
  add_inlined_calls(function->die, address, chain);
  for (; !chain.empty(); chain.pop_back()) {
    frames.back().function = name_of_function(chain.back());
    if (chain.size() > 1) frames.push_back(place_of_inlining(unit, chain.back()));
  }
  return frames;
}

void LineTables::add_ranges(Dwarf_Die die, Dwarf_Die split_unit, Ranges& ranges) const {
  Dwarf_Addr base, begin, end;
  // The linker moves the ranges of code that it discards to address 0 or 1, or to the image's base.
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &begin, &end)) > 0;)
    if (begin > image_base_ + 1 && begin < end) ranges.push_back({begin, end, die, split_unit});
}

// Functions may lie anywhere: in namespaces, and in classes that are local to other functions.
void LineTables::add_functions(Dwarf_Die parent, int depth, Ranges& ranges) const {
  Dwarf_Die child;
  if (depth > max_nesting || dwarf_child(&parent, &child) != 0) return;
  do {
    if (dwarf_tag(&child) == DW_TAG_subprogram) add_ranges(child, {}, ranges);
    add_functions(child, depth + 1, ranges);
  } while (dwarf_siblingof(&child, &child) == 0);
}

void LineTables::sort(Ranges& ranges) {
  std::stable_sort(ranges.begin(), ranges.end(),
                   [](const Range& a, const Range& b) { return a.begin < b.begin; });
  // An inline function is described by every unit that uses it, and linked from the first.
  ranges.erase(std::unique(ranges.begin(), ranges.end(),
                           [](const Range& a, const Range& b) { return a.begin == b.begin; }),
               ranges.end());
}

const LineTables::Range* LineTables::find(const Ranges& ranges, uint64_t address) {
  const auto after =
      std::upper_bound(ranges.begin(), ranges.end(), address,
                       [](uint64_t at, const Range& range) { return at < range.begin; });
  return after != ranges.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

}  // namespace clwhy::os
