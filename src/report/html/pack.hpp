// The page's data in the form that viewer/src/data/pack.ts reads. A page carries its own reader,
// so this is no stored format, and has no version.
//
//   pack     varint size, that many bytes of JSON, then columns to the end
//   column   varint size, its name; varint count; varint size, that many bytes of values
//   value    a zigzag varint; in a column whose name starts with +, the step from the one before
//
// Columns of text hold numbers of strings: `strings.end` says where each ends in `strings.bytes`.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "model/ids.hpp"

namespace clwhy::report {

struct TableLayout {
  std::string_view name, columns;
};
namespace viewer::tables {
#include <viewer/tables.hpp>
}

class PackedColumn {
 public:
  void add(int64_t value);
  void add(model::Time time) { add(time.time_since_epoch().count()); }
  void add(model::Duration duration) { add(duration.count()); }
  template <class T>
  void add(model::Id<T> id) {
    add(id ? int64_t{id.index()} : -1);
  }

 private:
  friend class Pack;
  std::string bytes_;
  uint64_t count_ = 0, last_ = 0;
  bool steps_ = false;
};

// Columns that are filled a row at a time.
class PackedTable {
 public:
  explicit PackedTable(std::vector<PackedColumn*> columns) : columns_(std::move(columns)) {}
  // Gives the row's number.
  template <class... Values>
  uint32_t add(const Values&... values) {
    size_t column = 0;
    (columns_.at(column++)->add(values), ...);
    return rows_++;
  }
  uint32_t size() const { return rows_; }

 private:
  std::vector<PackedColumn*> columns_;
  uint32_t rows_ = 0;
};

class Pack {
 public:
  Pack() { string(""); }  // so 0 is no text
  PackedTable table(const TableLayout& layout);
  uint32_t string(std::string_view text);

  // Deflated, in base64.
  std::string finish(std::string_view json);

 private:
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::map<std::string, PackedColumn> columns_;
  std::unordered_map<std::string, uint32_t, TextHash, std::equal_to<>> strings_;
  PackedColumn* string_ends_ = &columns_["+strings.end"];
  std::string string_bytes_;
};

}  // namespace clwhy::report
