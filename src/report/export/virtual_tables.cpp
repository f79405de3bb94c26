#include "report/export/virtual_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <map>

#include "report/export/column_index.hpp"

namespace clwhy::report {
namespace {

// A plan's number is one of these in its low bits, and a column above them.
enum ScanPlan { scan_all, scan_equal, scan_ordered, scan_plans };

struct VirtualTable : sqlite3_vtab {
  const DataTable* table = nullptr;
  std::map<int, ColumnIndex> indexes;
  std::map<int, int> lookups;  // by column

  const ColumnIndex& index(int column) {
    return indexes.try_emplace(column, table->columns[column], table->size()).first->second;
  }
};

// Goes from `at` to `end`, which count rows of the table, or entries of `order` if there is one.
struct TableCursor : sqlite3_vtab_cursor {
  size_t at = 0, end = 0;
  const uint32_t* order = nullptr;

  VirtualTable& owner() const { return *static_cast<VirtualTable*>(pVtab); }
  size_t row() const { return order ? order[at] : at; }
  void visit(std::span<const uint32_t> rows) {
    order = rows.data();
    end = rows.size();
  }
};

TableCursor& as_cursor(sqlite3_vtab_cursor* cursor) { return *static_cast<TableCursor*>(cursor); }

// No exception may pass through SQLite.
template <class Work>
int without_throwing(sqlite3_vtab* table, Work work) {
  try {
    work();
    return SQLITE_OK;
  } catch (const std::exception& error) {
    table->zErrMsg = sqlite3_mprintf("%s", error.what());
    return SQLITE_ERROR;
  }
}

int connect_table(sqlite3* database, void* data, int, const char* const*, sqlite3_vtab** made,
                  char**) {
  auto table = std::make_unique<VirtualTable>();
  table->table = static_cast<const DataTable*>(data);
  const int status = sqlite3_declare_vtab(database, create_statement(*table->table).c_str());
  if (status == SQLITE_OK) *made = table.release();
  return status;
}

// SQLite builds no index of its own on a virtual table, so a join would take quadratic time.
void choose_plan(const DataTable& table, sqlite3_index_info& info) {
  const auto rows = static_cast<double>(table.size() + 2);
  info.estimatedCost = rows;
  int chosen = -1;
  for (int i = 0; i < info.nConstraint; i++) {
    const auto& constraint = info.aConstraint[i];
    if (!constraint.usable || constraint.op != SQLITE_INDEX_CONSTRAINT_EQ ||
        constraint.iColumn < 0 || strcasecmp(sqlite3_vtab_collation(&info, i), "BINARY") != 0)
      continue;
    // A comparison with a constant, such as a name, tends to leave more rows than a join does.
    sqlite3_value* constant = nullptr;
    sqlite3_vtab_rhs_value(&info, i, &constant);
    const bool is_key = table.columns[constraint.iColumn].type == Column::key;
    const double cost = is_key ? 1 : constant ? rows / 2 : std::min(rows / 2, 10.0);
    if (cost >= info.estimatedCost) continue;
    info.estimatedCost = cost;
    info.idxNum = constraint.iColumn * scan_plans + scan_equal;
    chosen = i;
  }
  info.estimatedRows = static_cast<sqlite3_int64>(info.estimatedCost);
  if (chosen >= 0) {
    info.aConstraintUsage[chosen].argvIndex = 1;  // SQLite still checks each row
    return;
  }
  if (info.nOrderBy != 1 || info.aOrderBy[0].desc || info.aOrderBy[0].iColumn < 0) return;
  const int column = info.aOrderBy[0].iColumn;
  if (table.columns[column].type != Column::key) info.idxNum = column * scan_plans + scan_ordered;
  info.orderByConsumed = 1;
}

// Narrows a full scan to the rows that may equal `value`, where that is quick and safe.
void narrow_to_equal(TableCursor& cursor, int column, sqlite3_value* value) {
  VirtualTable& owner = cursor.owner();
  const Column::Type type = owner.table->columns[column].type;
  const int given = sqlite3_value_type(value);
  if (given == SQLITE_NULL) cursor.end = 0;
  if (given != (type == Column::text ? SQLITE_TEXT : SQLITE_INTEGER)) return;
  if (type == Column::key) {
    const auto id = static_cast<uint64_t>(sqlite3_value_int64(value));
    cursor.end = id <= cursor.end ? id : 0;
    cursor.at = cursor.end ? id - 1 : 0;
  } else if (++owner.lookups[column] <= 3) {
    return;  // a few scans are cheaper than an index
  } else if (type == Column::integer) {
    cursor.visit(owner.index(column).find(sqlite3_value_int64(value)));
  } else {
    const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
    cursor.visit(owner.index(column).find(std::string_view(text, sqlite3_value_bytes(value))));
  }
}

int start_scan(sqlite3_vtab_cursor* opened, int plan, const char*, int, sqlite3_value** values) {
  TableCursor& cursor = as_cursor(opened);
  return without_throwing(cursor.pVtab, [&] {
    cursor.at = 0;
    cursor.end = cursor.owner().table->size();
    cursor.order = nullptr;
    if (plan % scan_plans == scan_equal) narrow_to_equal(cursor, plan / scan_plans, values[0]);
    if (plan % scan_plans == scan_ordered)
      cursor.visit(cursor.owner().index(plan / scan_plans).all());
  });
}

int read_cell(sqlite3_vtab_cursor* opened, sqlite3_context* result, int column) {
  const TableCursor& cursor = as_cursor(opened);
  return without_throwing(cursor.pVtab, [&] {
    const Cell cell = cursor.owner().table->columns[column].get(cursor.row());
    if (const auto* number = std::get_if<int64_t>(&cell))
      sqlite3_result_int64(result, *number);
    else if (const auto text = text_of(cell))
      sqlite3_result_text(result, text->data(), static_cast<int>(text->size()), SQLITE_TRANSIENT);
  });
}

sqlite3_module read_only_module() {
  sqlite3_module module{};
  module.xCreate = module.xConnect = connect_table;
  module.xDestroy = module.xDisconnect = [](sqlite3_vtab* table) {
    delete static_cast<VirtualTable*>(table);
    return SQLITE_OK;
  };
  module.xBestIndex = [](sqlite3_vtab* table, sqlite3_index_info* info) {
    return without_throwing(table,
                            [&] { choose_plan(*static_cast<VirtualTable*>(table)->table, *info); });
  };
  module.xOpen = [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
    return without_throwing(table, [&] { *cursor = new TableCursor(); });
  };
  module.xClose = [](sqlite3_vtab_cursor* cursor) {
    delete &as_cursor(cursor);
    return SQLITE_OK;
  };
  module.xFilter = start_scan;
  module.xNext = [](sqlite3_vtab_cursor* cursor) {
    as_cursor(cursor).at++;
    return SQLITE_OK;
  };
  module.xEof = [](sqlite3_vtab_cursor* cursor) -> int {
    return as_cursor(cursor).at >= as_cursor(cursor).end;
  };
  module.xColumn = read_cell;
  module.xRowid = [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
    *id = static_cast<sqlite3_int64>(as_cursor(cursor).row()) + 1;
    return SQLITE_OK;
  };
  return module;
}

}  // namespace

void attach_tables(const Database& database, std::span<const DataTable> tables) {
  static const sqlite3_module module = read_only_module();
  for (const DataTable& table : tables) {
    const std::string name = fmt::format("clwhy_{}", table.name);
    database.check(sqlite3_create_module(database.handle(), name.c_str(), &module,
                                         const_cast<DataTable*>(&table)));
    database.execute(fmt::format("CREATE VIRTUAL TABLE {} USING {}", table.name, name));
  }
}

}  // namespace clwhy::report
