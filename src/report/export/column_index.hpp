// A table's rows in the order of one column, for joins and GROUP BY.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "report/export/tables.hpp"

namespace clwhy::report {

class ColumnIndex {
 public:
  ColumnIndex(const Column& column, size_t rows);

  // In SQL's order: NULL first, text by its bytes. Equal rows keep their order.
  std::span<const uint32_t> all() const { return rows_; }
  std::span<const uint32_t> find(int64_t number) const;
  std::span<const uint32_t> find(std::string_view text) const;

 private:
  std::vector<uint32_t> rows_;
  std::vector<int64_t> keys_;                          // distinct and rising; text by its rank
  std::vector<uint32_t> starts_;                       // of each key's rows, and the end
  std::map<std::string, int64_t, std::less<>> ranks_;  // of a text column
};

}  // namespace clwhy::report
