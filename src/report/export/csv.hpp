// CSV as in RFC 4180, in which no cell can run as a spreadsheet's formula.
#pragma once

#include <string>
#include <string_view>

#include "report/export/output_file.hpp"
#include "report/export/tables.hpp"

namespace clwhy::report {

// Quotes `text` if need be, and puts an apostrophe before what would be taken for a formula.
// What `may_be_shown` on a terminal, at the end of any pipe, has its control characters escaped.
void append_csv_text(std::string& line, std::string_view text, bool may_be_shown);

void write_csv(const DataTable& table, OutputFile& file);

}  // namespace clwhy::report
