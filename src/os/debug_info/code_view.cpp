// The layouts are those of cvinfo.h in Microsoft's microsoft-pdb.
#include "os/debug_info/code_view.hpp"

#include <optional>

namespace clwhy::os::code_view {
namespace {

enum Subsection : uint32_t { line_table = 0xf2, file_checksums = 0xf4, inlined_starts = 0xf6 };
enum Kind : uint32_t {
  local_procedure = 0x110f,
  global_procedure = 0x1110,
  separated_code = 0x1132,
  local_procedure_by_id = 0x1146,
  global_procedure_by_id = 0x1147,
  inline_site = 0x114d,
  counted_inline_site = 0x115d,
  class_type = 0x1504,
  struct_type = 0x1505,
  union_type = 0x1506,
  function_id = 0x1601,
  method_id = 0x1602,
  string_id = 0x1605,
  wide_class_type = 0x1608,
  wide_struct_type = 0x1609,
};

// A record's length leaves itself out. What this gives starts with the kind.
Bytes take_record(Bytes& left) { return left.take(2 + left.u16(0)).from(2); }

std::vector<Bytes> subsections(const Object& object, Subsection kind) {
  std::vector<Bytes> found;
  for (Bytes left = object.subsections; !left.empty();) {
    const Bytes header = left.take(8), body = left.take((uint64_t{header.u32(4)} + 3) / 4 * 4);
    if (header.u32(0) == kind) found.push_back(body.from(0, header.u32(4)));
  }
  return found;
}

// Until places_at() returns, a file is an offset in the object's checksums.
Place row_of_line_table(const Object& object, Address address) {
  for (Bytes table : subsections(object, line_table)) {
    const Bytes header = table.take(12);
    const uint32_t into = address.offset - header.u32(0);
    if (header.u16(4) != address.section || into >= header.u32(8)) continue;
    Place place;
    for (uint32_t nearest = 0; !table.empty();) {
      const Bytes block = table.take(std::max(table.u32(8), 12U));
      for (Bytes rows = block.from(12, uint64_t{block.u32(4)} * 8); !rows.empty(); rows.take(8))
        if (rows.u32(0) <= into && rows.u32(0) >= nearest) {
          nearest = rows.u32(0);
          place = {block.u32(0), rows.u32(4) & 0xffffff};
        }
    }
    return place;
  }
  return {};
}

// Where the function begins in the source, from which its inlined copies count their lines.
std::optional<Place> start_of_inlined(const Object& object, uint32_t id) {
  for (Bytes table : subsections(object, inlined_starts))
    for (const bool lists_files = table.take(4).u32(0); !table.empty();) {
      const Bytes entry = table.take(lists_files ? 16 + uint64_t{table.u32(12)} * 4 : 12);
      if (entry.u32(0) == id) return Place{entry.u32(4), entry.u32(8)};
    }
  return std::nullopt;
}

uint32_t take_compressed(Bytes& left) {
  const uint32_t first = left.take(1).u8(0), more = first < 0x80 ? 0 : first < 0xc0 ? 1 : 3;
  uint32_t value = more ? first & 0x3f : first;
  for (uint32_t i = 0; i < more; i++) value = value << 8 | left.take(1).u8(0);
  return value;
}

uint32_t line_change(uint32_t coded) { return coded & 1 ? 0 - (coded >> 1) : coded >> 1; }

// An optimiser may move parts of a procedure elsewhere. They are numbered from 1.
struct CodePosition {
  uint32_t part, offset;
};

struct InlinedRow {
  std::optional<uint32_t> file;  // unless it is that of the function's start
  uint32_t lines_on = 0;
};

// Runs an inline site's annotations, each row of which lasts until the next or for a given length.
std::optional<InlinedRow> inlined_row(Bytes annotations, CodePosition wanted) {
  enum Operation {
    end,
    set_offset,
    set_part,
    advance,
    length,
    file,
    line,
    advance_and_line = 11,
    length_and_advance
  };
  CodePosition at{};
  InlinedRow state;
  std::optional<InlinedRow>
      open;  // the last row, if it has no length yet and may cover the address
  const auto start_row = [&](uint32_t distance) {
    at.offset += distance;
    if (at.part == wanted.part && at.offset <= wanted.offset) open = state;
    return open && at.offset > wanted.offset;
  };
  const auto end_row = [&](uint32_t size) {
    if (wanted.offset - at.offset >= size) open.reset();
    return open.has_value();
  };
  for (uint32_t operation; (operation = take_compressed(annotations)) != end;) {
    const uint32_t operand = take_compressed(annotations);
    bool is_covered = false;
    switch (operation) {
      case set_offset: at.offset = operand; break;
      case set_part:
        at = {operand, 0};
        open.reset();
        break;
      case advance: is_covered = start_row(operand); break;
      case length:
        is_covered = end_row(operand);
        at.offset += operand;
        break;
      case file: state.file = operand; break;
      case line: state.lines_on += line_change(operand); break;
      case advance_and_line:
        state.lines_on += line_change(operand >> 4);
        is_covered = start_row(operand & 15);
        break;
      case length_and_advance:
        is_covered = start_row(take_compressed(annotations)) || end_row(operand);
        break;
      default: break;  // columns
    }
    if (is_covered) return open;
  }
  return std::nullopt;
}

struct Procedure {
  std::string_view name;
  Bytes body;  // the records within it
  CodePosition position;
};

std::optional<Procedure> procedure_at(const Object& object, Address address) {
  Procedure last{"", Bytes(), {}};
  for (Bytes left = object.symbols.from(4); !left.empty();) {
    const Bytes record = take_record(left);
    const uint32_t kind = record.u16(0);
    bool is_in_section = false;
    uint32_t size = 0;
    if (kind == separated_code) {  // follows its procedure
      last.position = {last.position.part + 1, address.offset - record.u32(18)};
      is_in_section = record.u16(26) == address.section;
      size = record.u32(10);
    } else if (kind == local_procedure || kind == global_procedure ||
               kind == local_procedure_by_id || kind == global_procedure_by_id) {
      const size_t here = object.symbols.size() - left.size();
      last = {record.text(37),
              left.from(0, std::max<size_t>(record.u32(6), here) - here),
              {0, address.offset - record.u32(30)}};
      is_in_section = record.u16(34) == address.section;
      size = record.u32(14);
    }
    if (is_in_section && last.position.offset < size) return last;
  }
  return std::nullopt;
}

// A number takes two bytes, or is announced by them.
Bytes after_number(Bytes field) {
  constexpr uint32_t first_announcement = 0x8000, sizes[] = {1, 2, 2, 4, 4, 4, 8, 10, 16, 8, 8};
  const uint32_t form = field.u16(0) - first_announcement;
  return field.from(2 + (form < std::size(sizes) ? sizes[form] : 0));
}

std::string_view name_of_scope(Bytes record) {
  switch (record.u16(0)) {
    case string_id: return record.text(6);
    case class_type:
    case struct_type: return after_number(record.from(18)).text();
    case union_type: return after_number(record.from(10)).text();
    case wide_class_type:
    case wide_struct_type: return after_number(after_number(record.from(18))).text();
    default: return "";
  }
}

}  // namespace

std::vector<Place> places_at(const Object& object, Address address) {
  std::vector<Place> places = {row_of_line_table(object, address)};
  if (const std::optional<Procedure> procedure = procedure_at(object, address)) {
    places[0].function = procedure->name;
    constexpr size_t deepest = 200;
    for (Bytes left = procedure->body; !left.empty() && places.size() < deepest;) {
      const Bytes record = take_record(left);
      if (record.u16(0) != inline_site && record.u16(0) != counted_inline_site) continue;
      const auto row =
          inlined_row(record.from(record.u16(0) == inline_site ? 14 : 18), procedure->position);
      if (!row) continue;
      Place& place = places.emplace_back(Place{.inlined = record.u32(10)});
      if (const std::optional<Place> start = start_of_inlined(object, place.inlined)) {
        place.file = row->file.value_or(start->file);
        place.line = start->line + row->lines_on;
      }
    }
  }
  const std::vector<Bytes> files = subsections(object, file_checksums);
  constexpr uint32_t first_hidden_line = 0xf00000;  // such numbers mark the compiler's own code
  for (Place& place : places) {
    if (files.empty() || place.line >= first_hidden_line) place.line = 0;
    place.file = place.line ? files[0].u32(place.file) : 0;
  }
  return places;
}

Records::Records(std::string stream) : stream_(std::move(stream)) {
  for (Bytes left = Bytes(stream_).from(Bytes(stream_).u32(4)); !left.empty(); take_record(left))
    offsets_.push_back(stream_.size() - left.size());
}

Bytes Records::operator[](uint32_t index) const {
  index -= Bytes(stream_).u32(8);
  Bytes rest = index < offsets_.size() ? Bytes(stream_).from(offsets_[index]) : Bytes();
  return take_record(rest);
}

std::string name_of_inlined(uint32_t id, const Records& ids, const Records& types) {
  const Bytes record = ids[id];
  if (record.u16(0) != function_id && record.u16(0) != method_id) return "";
  const std::string scope(name_of_scope((record.u16(0) == method_id ? types : ids)[record.u32(2)]));
  return plain_name(scope + (scope.empty() ? "" : "::") + std::string(record.text(10)));
}

std::string plain_name(std::string_view name) {
  std::string plain(name);
  for (const std::string_view noise : {"`anonymous namespace'::", "`anonymous-namespace'::"})
    for (size_t at; (at = plain.find(noise)) != std::string::npos;) plain.erase(at, noise.size());
  // Blocks, as in `main'::`2'::<lambda_1> and main::__l2::<lambda_1>.
  std::erase_if(plain, [](char c) { return c == '`' || c == '\''; });
  for (size_t at = 0; (at = plain.find("::", at)) != std::string::npos;) {
    const size_t digits = at + (plain.compare(at, 5, "::__l") ? 2 : 5);
    const size_t end = std::min(plain.find_first_not_of("0123456789", digits), plain.size());
    if (end > digits && plain.compare(end, 2, "::") == 0)
      plain.erase(at, end - at);
    else
      at += 2;
  }
  return plain;
}

}  // namespace clwhy::os::code_view
