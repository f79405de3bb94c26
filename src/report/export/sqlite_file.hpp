// The tables as an SQLite file.
#pragma once

#include <span>

#include "report/export/output_file.hpp"
#include "report/export/tables.hpp"

namespace clwhy::report {

void write_sqlite(std::span<const DataTable> tables, OutputFile& file);

}  // namespace clwhy::report
