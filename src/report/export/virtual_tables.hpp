// Lets SQLite read the tables where they lie, so that a query copies nothing.
#pragma once

#include <span>

#include "report/export/database.hpp"
#include "report/export/tables.hpp"

namespace clwhy::report {

// `tables` must outlive the database.
void attach_tables(const Database& database, std::span<const DataTable> tables);

}  // namespace clwhy::report
