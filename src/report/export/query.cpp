#include "report/export/query.hpp"

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "report/export/csv.hpp"
#include "report/export/virtual_tables.hpp"
#include "report/json.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

constexpr const char* only_reads =
    "`clwhy sql` only reads; `clwhy export --sqlite` gives a copy to change";

// sqlite3_stmt_readonly() lets ATTACH and most pragmas pass, and some pragmas act when prepared.
int authorize_reading(void*, int action, const char* name, const char*, const char*, const char*) {
  if (action == SQLITE_PRAGMA)
    return text::lower_case(name).starts_with("table_") ? SQLITE_OK : SQLITE_DENY;
  return action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
}

std::string with_query_hint(const std::string& message, std::span<const DataTable> tables) {
  const std::string unknown = message.substr(message.find_last_of(" .") + 1);
  const auto says = [&message](const char* words) { return message.find(words) != message.npos; };
  std::vector<std::string> names;
  if (says("not authorized") || says("may not be modified")) return only_reads;
  if (says("no such table")) {
    for (const DataTable& table : tables) names.emplace_back(table.name);
    return fmt::format("{}; the tables are {}", message, text::join_and(names));
  }
  if (!says("no such column")) return message;
  for (const DataTable& table : tables)
    for (const Column& column : table.columns) names.emplace_back(column.name);
  if (const auto meant = text::nearest(unknown, names); meant && *meant != unknown)
    return fmt::format("{}; did you mean `{}`?", message, *meant);
  return message + "; `clwhy sql TRACE` lists the columns";
}

// The rows of one statement.
class QueryResult {
 public:
  QueryResult(const Database& database, const Statement& statement, FILE* stream)
      : database_(database), statement_(statement), stream_(stream) {
    for (int i = 0; i < sqlite3_column_count(statement.get()); i++)
      names_.emplace_back(sqlite3_column_name(statement.get(), i));
  }

  void print_csv() {
    std::string line;
    for (const std::string& name : names_) append_csv_text(line += ',', name, true);
    for (print(line.substr(1)); next(); print(line.substr(1))) {
      line.clear();
      for (int i = 0; i < columns(); i++) {
        line += ',';
        if (is_number(i))
          line += text_at(i);
        else
          append_csv_text(line, text_at(i), true);
      }
    }
  }

  void print_json() {
    // A join may give two columns one name, and a key can hold only one of them.
    std::map<std::string, int> seen;
    for (std::string& name : names_)
      if (const int earlier = seen[name]++) name += fmt::format(":{}", earlier);
    std::string held = "[";  // a row's comma depends on whether another follows
    for (bool first = true; next(); first = false) {
      print(first ? held : held + ",");
      Json row = Json::object();
      for (int i = 0; i < columns(); i++) row[names_[i]] = json_at(i);
      held = "  " + to_line(row);
    }
    print(held + "\n]");
  }

  // The first rows set the widths, so that a result of any length can stream.
  void print_table() {
    std::vector<std::vector<std::string>> rows{names_};
    widths_.assign(names_.size(), 0);
    numeric_.assign(names_.size(), false);
    bool more = next();
    for (; more && rows.size() <= 1000; more = next()) {
      rows.push_back(texts());
      for (int i = 0; i < columns(); i++) numeric_[i] = numeric_[i] || is_number(i);
    }
    for (const auto& row : rows)
      for (int i = 0; i < columns(); i++)
        widths_[i] = std::max(widths_[i], text::width(shown(row[i])));
    for (const auto& row : rows) print_aligned(row);
    for (; more; more = next()) print_aligned(texts());
  }

 private:
  int columns() const { return static_cast<int>(names_.size()); }
  bool next() const { return !ferror(stream_) && database_.step(statement_); }
  void print(const std::string& line) const {
    fwrite(line.data(), 1, line.size(), stream_);
    fputc('\n', stream_);
  }

  int type_at(int i) const { return sqlite3_column_type(statement_.get(), i); }
  bool is_number(int i) const { return type_at(i) == SQLITE_INTEGER || type_at(i) == SQLITE_FLOAT; }
  std::string text_at(int i) const {
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), i));
    return text ? std::string(text, sqlite3_column_bytes(statement_.get(), i)) : "";
  }
  Json json_at(int i) const {
    switch (type_at(i)) {
      case SQLITE_NULL: return nullptr;
      case SQLITE_INTEGER: return sqlite3_column_int64(statement_.get(), i);
      case SQLITE_FLOAT: return sqlite3_column_double(statement_.get(), i);
      default: return text_at(i);
    }
  }
  std::vector<std::string> texts() const {
    std::vector<std::string> row(names_.size());
    for (int i = 0; i < columns(); i++) row[i] = text_at(i);
    return row;
  }

  static std::string shown(std::string cell) {
    std::replace(cell.begin(), cell.end(), '\n', ' ');
    return text::printable(cell);
  }
  void print_aligned(const std::vector<std::string>& row) const {
    std::string line;
    for (int i = 0; i < columns(); i++) {
      const std::string cell = shown(row[i]);
      const std::string padding(widths_[i] - std::min(widths_[i], text::width(cell)), ' ');
      line += (numeric_[i] ? padding + cell : cell + padding) + "  ";
    }
    print(line.erase(line.find_last_not_of(' ') + 1));
  }

  const Database& database_;
  const Statement& statement_;
  FILE* stream_;
  std::vector<std::string> names_;
  std::vector<size_t> widths_;
  std::vector<bool> numeric_;
};

void run_statements(const Database& database, std::string_view sql, ResultFormat format,
                    FILE* stream) {
  size_t results = 0;
  while (!sql.empty()) {
    const Statement statement = database.prepare(sql);
    if (!statement) continue;
    if (!sqlite3_stmt_readonly(statement.get()) || !sqlite3_column_count(statement.get()))
      throw text::BadInput(only_reads);
    if (results++) fputc('\n', stream);
    QueryResult result(database, statement, stream);
    if (format == ResultFormat::table) result.print_table();
    if (format == ResultFormat::csv) result.print_csv();
    if (format == ResultFormat::json) result.print_json();
  }
  if (!results) throw text::BadInput("the query is empty: try \"select count(*) from calls\"");
}

}  // namespace

void run_query(std::span<const DataTable> tables, std::string_view sql, ResultFormat format,
               FILE* stream) {
  const Database database(":memory:", "in the query");
  attach_tables(database, tables);
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, nullptr);
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, nullptr);
  sqlite3_set_authorizer(database.handle(), authorize_reading, nullptr);
  try {
    run_statements(database, sql, format, stream);
  } catch (const std::runtime_error& error) {
    throw text::BadInput(with_query_hint(error.what(), tables));
  }
}

}  // namespace clwhy::report
