// clwhy sql: queries on a trace.
#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/part.hpp"
#include "cli/summary.hpp"
#include "cli/suppressions.hpp"
#include "report/export/query.hpp"
#include "report/page.hpp"
#include "text/units.hpp"

namespace clwhy::cli {
namespace {

void print_sql_tables(const std::vector<report::DataTable>& tables) {
  report::Page page(stdout);
  for (const report::DataTable& table : tables) {
    page.heading(fmt::format("{}: {}", table.name, table.meaning));
    std::vector<std::vector<std::string>> rows{{"column", "type", "meaning"}};
    for (const report::Column& column : table.columns)
      rows.push_back({std::string(column.name),
                      column.type == report::Column::text ? "text" : "integer",
                      std::string(column.meaning)});
    page.table("lll", rows);
  }
  page.print();
}

int run_sql(const Arguments& arguments) {
  if (arguments.has("--csv") && arguments.has("--json"))
    throw text::BadInput("choose one of --csv and --json");
  const model::Model model = load_trace(arguments.get("TRACE"), with_part(arguments));
  report::TableSource source(model, suppressions());
  const std::vector<report::DataTable> tables = report::data_tables(source);
  using Format = report::ResultFormat;
  if (arguments.has("QUERY"))
    report::run_query(tables, arguments.get("QUERY"),
                      arguments.has("--csv")    ? Format::csv
                      : arguments.has("--json") ? Format::json
                                                : Format::table,
                      stdout);
  else
    print_sql_tables(tables);
  return success;
}

}  // namespace

Command sql_command() {
  return with_part_options(
      {"sql",
       "Query a trace's calls, commands, kernels, objects and findings",
       "The dialect is SQLite's, and the tables are those of `clwhy export --sqlite`. A query "
       "can only read. Times are nanoseconds since the start of the run.",
       {{"TRACE", "", "The trace to query"},
        {"QUERY", "", "One or more statements; without any, the tables are listed", false, true},
        {"--csv", "", "Print CSV"},
        {"--json", "", "Print an array with an object for each row"}},
       {"clwhy sql app.clwhy", "clwhy sql app.clwhy \"select count(*) from calls\"",
        "clwhy sql app.clwhy \"select name, line, duration_ns from calls order by 3 desc limit "
        "5\""},
       run_sql});
}

}  // namespace clwhy::cli
