#include "report/export/sqlite_file.hpp"

#include <fmt/core.h>

#include "report/export/database.hpp"
#include "text/units.hpp"

namespace clwhy::report {
namespace {

void bind_cell(sqlite3_stmt* insert, int position, const Cell& cell) {
  if (const auto* number = std::get_if<int64_t>(&cell))
    sqlite3_bind_int64(insert, position, *number);
  else if (const auto text = text_of(cell))
    sqlite3_bind_text(insert, position, text->data(), static_cast<int>(text->size()),
                      SQLITE_STATIC);
  else
    sqlite3_bind_null(insert, position);
}

void store_table(const Database& database, const DataTable& table) {
  database.execute(create_statement(table));
  std::string sql = fmt::format("INSERT INTO {} VALUES (?", table.name);
  for (size_t i = 1; i < table.columns.size(); i++) sql += ",?";
  std::string_view rest = sql += ")";
  const Statement insert = database.prepare(rest);
  std::vector<Cell> cells(table.columns.size());  // SQLite borrows their text
  for (size_t row = 0, rows = table.size(); row < rows; row++) {
    for (size_t i = 0; i < cells.size(); i++)
      bind_cell(insert.get(), static_cast<int>(i + 1), cells[i] = table.columns[i].get(row));
    database.step(insert);
    sqlite3_reset(insert.get());
  }
}

}  // namespace

void write_sqlite(std::span<const DataTable> tables, OutputFile& file) {
  const std::string path = file.temporary_path();
  if (path.empty())
    throw text::BadInput(fmt::format("SQLite needs a regular file, and {} is none", file.path()));
  // SQLite would take a name that starts with `file:` for a URI.
  const Database database(path.starts_with('/') ? path : "./" + path,
                          "cannot write " + file.path());
  // The file gets its name only once it is whole, so it needs no journal.
  database.execute(fmt::format(
      "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = {}; BEGIN",
      tables_version));
  for (const DataTable& table : tables) store_table(database, table);
  database.execute("COMMIT");
}

}  // namespace clwhy::report
