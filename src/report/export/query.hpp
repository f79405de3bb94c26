// Runs a user's SQL on the tables. It can change nothing, and open no file.
#pragma once

#include <cstdio>
#include <span>
#include <string_view>

#include "report/export/tables.hpp"

namespace clwhy::report {

enum class ResultFormat { table, csv, json };

// Prints the result of each statement in turn. Throws text::BadInput.
void run_query(std::span<const DataTable> tables, std::string_view sql, ResultFormat format,
               FILE* stream);

}  // namespace clwhy::report
