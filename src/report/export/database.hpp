// SQLite's handles, owned.
#pragma once

#include <sqlite3.h>

#include <memory>
#include <string>
#include <string_view>

namespace clwhy::report {

using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

// A failure throws std::runtime_error, with SQLite's message after `purpose`.
class Database {
 public:
  Database(const std::string& path, std::string purpose);

  sqlite3* handle() const { return handle_.get(); }
  void check(int status) const;
  void execute(const std::string& sql) const;
  // Takes the first statement off `sql`. Null if that holds nothing but space and comments.
  Statement prepare(std::string_view& sql) const;
  bool step(const Statement& statement) const;  // true while there is a row

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
  std::string purpose_;
};

}  // namespace clwhy::report
