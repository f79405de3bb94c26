// clwhy export: a trace in the formats of other tools.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include <filesystem>
#include <set>
#include "cli/command.hpp"
#include "cli/part.hpp"
#include "cli/summary.hpp"
#include "cli/suppressions.hpp"
#include "report/export/csv.hpp"
#include "report/export/perfetto.hpp"
#include "report/export/sqlite_file.hpp"
#include "report/page.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

constexpr size_t spreadsheet_rows = 1'048'575;  // below the header

std::vector<std::string> exported_table_names() {
  const model::Model nothing;
  report::TableSource source(nothing);
  std::vector<std::string> names;
  for (const report::DataTable& table : report::data_tables(source)) names.emplace_back(table.name);
  return names;
}

// Before the trace is loaded, so that a mistake shows at once.
std::map<std::string_view, std::unique_ptr<report::OutputFile>> open_exports(
    const Arguments& arguments) {
  std::map<std::string_view, std::unique_ptr<report::OutputFile>> files;
  std::set<std::filesystem::path> paths;
  for (const std::string_view format : {"--perfetto", "--sqlite", "--csv"}) {
    if (!arguments.has(format)) continue;
    const std::string path = arguments.get(format);
    const auto& file = files[format] = open_output(arguments, path);
    std::error_code nameless;  // such as a pipe
    if (!paths
             .insert(std::filesystem::weakly_canonical(
                 std::filesystem::absolute(std::u8string(path.begin(), path.end())), nameless))
             .second &&
        !nameless)
      throw text::BadInput(fmt::format("{} is named for two formats", path));
    if (format != "--csv" && file->is_terminal())
      throw text::BadInput(fmt::format("{} is binary, and does not go to a terminal", format));
  }
  if (files.empty())
    throw text::BadInput("name a format and a file: --perfetto FILE, --sqlite FILE or --csv FILE");
  if (arguments.has("--table") && !arguments.has("--csv"))
    throw text::BadInput("--table goes with --csv; the other formats hold everything");
  return files;
}

// Gives what to tell the user.
std::string export_csv(const std::vector<report::DataTable>& tables, std::string_view name,
                       report::OutputFile& file) {
  const auto& table = *std::find_if(tables.begin(), tables.end(),
                                    [name](const auto& known) { return known.name == name; });
  report::write_csv(table, file);
  return fmt::format("{} of `{}`{}", text::count(table.size(), "row"), name,
                     table.size() > spreadsheet_rows
                         ? ", more than a spreadsheet holds; `clwhy sql --csv` picks rows"
                         : "");
}

int run_export(const Arguments& arguments) {
  auto files = open_exports(arguments);
  const model::Model model = load_trace(arguments.get("TRACE"), with_part(arguments));
  report::TableSource source(model, suppressions());
  const std::vector<report::DataTable> tables = report::data_tables(source);
  std::map<std::string_view, std::string> remarks;
  for (auto& [format, file] : files) {
    if (format == "--perfetto") {
      report::write_perfetto(model, source.diagnosis(), *file);
      remarks[format] = "open it in Perfetto's viewer";
    } else if (format == "--sqlite") {
      report::write_sqlite(tables, *file);
      remarks[format] = "its `.schema` describes the tables";
    } else {
      remarks[format] = export_csv(tables, arguments.get("--table", "calls"), *file);
    }
    file->finish();
  }
  // Only now, so that a failure leaves all the earlier files.
  for (auto& [format, file] : files) {
    file->commit();
    if (file->path() != "-")
      report::say(fmt::format("Wrote {}: {}", file->path(), remarks[format]));
  }
  return success;
}

}  // namespace

Command export_command() {
  return with_part_options(
      {"export",
       "Write a trace for Perfetto, SQLite or a spreadsheet",
       "Several formats may be named at once. Only you can read the files, since they hold what "
       "the "
       "trace holds. `clwhy sql TRACE` lists the tables and their columns.",
       {{"TRACE", "", "The trace to export"},
        {"--perfetto", "FILE", "A timeline in Perfetto's protobuf format, with flows and counters"},
        {"--sqlite", "FILE", "A database of all the tables"},
        {"--csv", "FILE", "One table, by default `calls`; - is standard output"},
        {"--table", "NAME", "The table for --csv", false, false, exported_table_names()}},
       {"clwhy export app.clwhy --perfetto app.pftrace", "clwhy export app.clwhy --sqlite app.db",
        "clwhy export app.clwhy --csv kernels.csv --table kernels"},
       run_export});
}

}  // namespace clwhy::cli
