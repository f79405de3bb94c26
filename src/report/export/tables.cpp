#include "report/export/tables.hpp"

#include <fmt/core.h>

#include "diagnose/accounting/graph.hpp"
#include "report/export/cells.hpp"

namespace clwhy::report {

const diagnose::Diagnosis& TableSource::diagnosis() {
  if (!diagnosis_) suppressions_.apply(model, diagnosis_.emplace(diagnose::diagnose(model)));
  return *diagnosis_;
}

std::optional<model::Duration> TableSource::run_time(model::CommandId id) {
  if (!id) return std::nullopt;
  if (!clocks_) clocks_ = diagnose::check_clocks(model);
  return diagnose::trusted_run_time(model, *clocks_, id);
}

std::vector<DataTable> data_tables(TableSource& source) {
  std::vector<DataTable> tables = run_tables(source);
  for (DataTable& table : analysis_tables(source)) tables.push_back(std::move(table));
  return tables;
}

std::string create_statement(const DataTable& table) {
  constexpr std::string_view types[] = {"INTEGER PRIMARY KEY", "INTEGER", "TEXT"};
  std::string sql = fmt::format("CREATE TABLE {} (  -- {}\n", table.name, table.meaning);
  for (const Column& column : table.columns) {
    const std::string declaration = fmt::format("{} {}{}", column.name, types[column.type],
                                                &column == &table.columns.back() ? "" : ",");
    sql += fmt::format("  {:28} -- {}\n", declaration, column.meaning);
  }
  return sql + ")";
}

void add_site_columns(DataTable& table, const model::Model& model,
                      const std::function<model::CallId(size_t)>& call_of) {
  const auto frame = [&model, call_of](size_t row) -> const model::Frame& {
    static const model::Frame nowhere;
    const model::CallId call = call_of(row);
    return call ? model.sites[model.calls[call].site].shown : nowhere;
  };
  table.columns.insert(
      table.columns.end(),
      {{"file", Column::text, "the source file of the call",
        [=](size_t row) { return cell(frame(row).file); }},
       {"line", Column::integer, "its line",
        [=](size_t row) { return frame(row).line ? cell(frame(row).line) : Cell(); }},
       {"function", Column::text, "the calling function",
        [=](size_t row) { return cell(frame(row).function); }},
       {"module", Column::text, "the program or library that holds it",
        [=](size_t row) { return cell(frame(row).module); }}});
}

}  // namespace clwhy::report
