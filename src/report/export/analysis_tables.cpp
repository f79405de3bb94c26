// The tables of what the analysis concluded.
#include <nlohmann/json.hpp>

#include "report/export/cells.hpp"
#include "report/json.hpp"

namespace clwhy::report {
namespace {

DataTable kernels_table(TableSource& source) {
  const auto kernel = [&source](size_t row) -> const diagnose::KernelStatistics& {
    return source.diagnosis().statistics.kernels[row];
  };
  const auto timed = [=](model::Duration diagnose::Spread::*member) {
    return [=](size_t i) {
      return kernel(i).timed_launches ? cell(kernel(i).device.*member) : Cell();
    };
  };
  using diagnose::Spread;
  return {
      "kernels",
      "one row per kernel name, most time first",
      [&source] { return source.diagnosis().statistics.kernels.size(); },
      {{"name", Column::text, "of the kernel", [=](size_t i) { return cell(kernel(i).name); }},
       {"launches", Column::integer, "those that the driver accepted",
        [=](size_t i) { return cell(kernel(i).launches); }},
       {"timed_launches", Column::integer, "those with usable stamps",
        [=](size_t i) { return cell(kernel(i).timed_launches); }},
       {"total_ns", Column::integer, "END - START, summed over the timed launches",
        [=](size_t i) { return cell(kernel(i).device.total); }},
       {"min_ns", Column::integer, "the shortest; NULL if none was timed", timed(&Spread::min)},
       {"median_ns", Column::integer, "the median", timed(&Spread::median)},
       {"p99_ns", Column::integer, "the 99th percentile", timed(&Spread::p99)},
       {"max_ns", Column::integer, "the longest", timed(&Spread::max)},
       {"estimated_total_ns", Column::integer, "total_ns, plus an estimate for untimed launches",
        [=](size_t i) { return cell(kernel(i).estimated_total); }}}};
}

DataTable findings_table(TableSource& source) {
  const auto finding = [&source](size_t row) -> const diagnose::Finding& {
    return source.diagnosis().findings[row];
  };
  // Taken from the JSON report, so that the two cannot differ.
  const auto reported = [=, &source](const char* key) {
    return [=, &source](size_t row) {
      const Json value = finding_json(source.model, finding(row)).at(key);
      if (value.is_null()) return Cell();
      return cell(value.is_string() ? value.get<std::string>()
                                    : value.dump(-1, ' ', false, Json::error_handler_t::replace));
    };
  };
  DataTable table{"findings", "one row per finding, worst first",
                  [&source] { return source.diagnosis().findings.size(); }};
  table.columns = {
      key_column("its number in reports"),
      {"rule", Column::text, "the rule's id", [=](size_t i) { return cell(finding(i).rule); }},
      {"severity", Column::text, "error, warning or note",
       [=](size_t i) { return cell(name_of(finding(i).severity)); }},
      {"confidence", Column::text, "certain, likely or possible",
       [=](size_t i) { return cell(name_of(finding(i).confidence)); }},
      {"message", Column::text, "what happened, and why", reported("message")},
      {"remedy", Column::text, "what to change", reported("remedy")},
      {"call", Column::integer, "calls.id of its worst occurrence",
       [=](size_t i) { return cell(finding(i).call); }},
      {"kernels", Column::text, "a JSON array of the kernels involved", reported("kernels")},
      {"count", Column::integer, "how often it occurred",
       [=](size_t i) { return cell(finding(i).count); }},
      {"cost_ns", Column::integer, "the time spent in the problem",
       [=](size_t i) { return cell(finding(i).cost); }},
      {"saving_ns", Column::integer, "what the remedy should save; NULL if only a trial can tell",
       [=](size_t i) { return cell(finding(i).saving); }},
      {"evidence", Column::text, "a JSON object, as in the report", reported("evidence")},
  };
  add_site_columns(table, source.model, [=](size_t row) { return finding(row).call; });
  using model::KernelSite;
  const auto in_kernel = [=](auto member) {
    return [=](size_t i) {
      const std::optional<KernelSite>& site = finding(i).kernel_site;
      return site ? cell((*site).*member) : Cell();
    };
  };
  table.columns.insert(
      table.columns.end(),
      {{"kernel_file", Column::text, "the source file of a cause inside a kernel",
        in_kernel(&KernelSite::file)},
       {"kernel_line", Column::integer, "its line", in_kernel(&KernelSite::line)},
       {"kernel_column", Column::integer, "its column", in_kernel(&KernelSite::column)},
       {"kernel_text", Column::text, "that line, as it was written",
        in_kernel(&KernelSite::text)}});
  return table;
}

DataTable occurrences_table(TableSource& source) {
  const LazyRows<std::pair<size_t, const diagnose::Occurrence*>> rows([&source](auto& list) {
    const auto& findings = source.diagnosis().findings;
    for (size_t i = 0; i < findings.size(); i++)
      for (const auto& occurrence : findings[i].occurrences) list.emplace_back(i + 1, &occurrence);
  });
  const auto field = [=](auto member) {
    return [=](size_t i) { return cell(rows[i].second->*member); };
  };
  using diagnose::Occurrence;
  return {
      "occurrences",
      "where each finding occurred; those that cost nothing may be left out",
      rows,
      {{"finding", Column::integer, "findings.id", [=](size_t i) { return cell(rows[i].first); }},
       {"call", Column::integer, "calls.id", field(&Occurrence::call)},
       {"command", Column::integer, "commands.id of the one that was late, slow or wrong",
        field(&Occurrence::command)},
       {"other_command", Column::integer, "of the one that it waited for or raced with",
        field(&Occurrence::other)},
       {"cost_ns", Column::integer, "the time spent in it", field(&Occurrence::cost)}}};
}

DataTable accounting_table(TableSource& source) {
  return {"accounting",
          "the parts of the wall time, which add up to it",
          [] { return diagnose::part_count; },
          {{"part", Column::text, "as in the JSON report",
            [](size_t i) { return cell(diagnose::key_of(diagnose::all_parts[i])); }},
           {"total_ns", Column::integer, "its time on the critical path", [&source](size_t i) {
              return cell(source.diagnosis().accounting.parts[diagnose::all_parts[i]]);
            }}}};
}

}  // namespace

std::vector<DataTable> analysis_tables(TableSource& source) {
  return {kernels_table(source), findings_table(source), occurrences_table(source),
          accounting_table(source)};
}

}  // namespace clwhy::report
