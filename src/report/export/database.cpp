#include "report/export/database.hpp"

#include <stdexcept>

namespace clwhy::report {

Database::Database(const std::string& path, std::string purpose) : purpose_(std::move(purpose)) {
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(status);
  execute("PRAGMA temp_store = MEMORY");  // or large sorts would leave a trace's content in /tmp
}

void Database::check(int status) const {
  if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE)
    throw std::runtime_error(purpose_ + ": " + sqlite3_errmsg(handle()));
}

void Database::execute(const std::string& sql) const {
  check(sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr));
}

Statement Database::prepare(std::string_view& sql) const {
  sqlite3_stmt* prepared = nullptr;
  const char* rest = nullptr;
  check(sqlite3_prepare_v2(handle(), sql.data(), static_cast<int>(sql.size()), &prepared, &rest));
  sql.remove_prefix(rest - sql.data());
  return {prepared, sqlite3_finalize};
}

bool Database::step(const Statement& statement) const {
  const int status = sqlite3_step(statement.get());
  check(status);
  return status == SQLITE_ROW;
}

}  // namespace clwhy::report
