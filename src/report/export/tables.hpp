// A run as relational tables, which `sql`, SQLite files and CSV all show. Their names, and those of
// their columns, are public interface: add to them, never change one.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "diagnose/suppressions.hpp"
#include "model/model.hpp"

namespace clwhy::report {

inline constexpr int tables_version = 1;

// A view is of text that lives as long as the model and its tables.
using Cell = std::variant<std::monostate, int64_t, std::string_view, std::string>;
inline std::optional<std::string_view> text_of(const Cell& cell) {
  if (const auto* owned = std::get_if<std::string>(&cell)) return *owned;
  if (const auto* view = std::get_if<std::string_view>(&cell)) return *view;
  return std::nullopt;
}

struct Column {
  // A `key` holds the row's number, from 1.
  enum Type : uint8_t { key, integer, text };
  std::string_view name;
  Type type;
  std::string_view meaning;
  std::function<Cell(size_t row)> get;
};

// Nothing is computed until a row is asked for.
struct DataTable {
  std::string_view name, meaning;
  std::function<size_t()> size;
  std::vector<Column> columns;
};

// What the tables are drawn from. A query on the calls alone does not pay for the analysis.
class TableSource {
 public:
  explicit TableSource(const model::Model& recorded, diagnose::Suppressions suppressions = {})
      : model(recorded), suppressions_(std::move(suppressions)) {}
  const diagnose::Diagnosis& diagnosis();
  // Empty also where the device's stamps cannot be trusted, as in the report.
  std::optional<model::Duration> run_time(model::CommandId id);

  const model::Model& model;

 private:
  diagnose::Suppressions suppressions_;
  std::optional<diagnose::Diagnosis> diagnosis_;
  std::optional<std::vector<diagnose::ClockCheck>> clocks_;
};

// They refer to `source`.
std::vector<DataTable> data_tables(TableSource& source);

// "CREATE TABLE ...", with each meaning as a comment.
std::string create_statement(const DataTable& table);

}  // namespace clwhy::report
