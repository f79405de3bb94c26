// The keys of `clwhy diff --json` are public interface: add to them, never change one.
#include <nlohmann/json.hpp>

#include "report/diff.hpp"
#include "report/json.hpp"

namespace clwhy::report {
namespace {

Json difference_json(const diagnose::Difference& difference, bool conclusive) {
  const std::optional<double> fraction = conclusive ? difference.fraction() : std::nullopt;
  return {{"verdict", conclusive ? name_of(difference.verdict) : "unknown"},
          {"before_ns", difference.before.count()},
          {"after_ns", difference.after.count()},
          {"change", fraction ? Json(*fraction) : Json()}};
}

Json compared_rows_json(const std::vector<diagnose::ComparedRow>& rows, bool conclusive) {
  Json all = Json::array();
  for (const diagnose::ComparedRow& row : rows) {
    Json json = {{"name", row.name}};
    json.update(difference_json(row.difference, conclusive));
    json.update({{"noise", row.difference.noise},
                 {"before_count", row.before.count},
                 {"after_count", row.after.count},
                 {"before_total_ns", row.before.elapsed.count()},
                 {"after_total_ns", row.after.elapsed.count()}});
    all.push_back(std::move(json));
  }
  return all;
}

Json placed_findings_json(const std::vector<diagnose::PlacedFinding>& findings) {
  Json all = Json::array();
  for (const auto& [finding, call, frame, site] : findings)
    all.push_back({{"rule", finding.rule},
                   {"severity", name_of(finding.severity)},
                   {"headline", finding.headline},
                   {"call", call},
                   {"kernels", finding.kernels},
                   {"site", frame_json(frame)},
                   {"count", finding.count},
                   {"cost_ns", finding.cost.count()}});
  return all;
}

Json diff_side_json(const DiffSide& side) {
  return {{"trace", side.digest.run.path},
          {"complete", side.digest.run.complete()},
          {"missing", side.digest.run.missing},
          {"run", run_json(side.digest.run)}};
}

}  // namespace

std::string diff_json_text(const Diff& diff) {
  const diagnose::Comparison& comparison = diff.comparison;
  Json parts = Json::object(), system = Json::array();
  for (const auto& [part, difference] : comparison.parts)
    parts[std::string(key_of(part))] = difference_json(difference, diff.conclusive());
  for (const SystemChange& change : diff.system)
    system.push_back({{"name", change.label}, {"before", change.before}, {"after", change.after}});
  return to_text({{"schema", json_schema},
                  {"complete", diff.conclusive()},
                  {"regression", !diff.regressions.empty()},
                  {"regressions", diff.regressions},
                  {"threshold", diff.threshold ? Json(*diff.threshold) : Json()},
                  {"before", diff_side_json(diff.before)},
                  {"after", diff_side_json(diff.after)},
                  {"kernels", compared_rows_json(comparison.kernels, diff.conclusive())},
                  {"calls", compared_rows_json(comparison.calls, diff.conclusive())},
                  {"accounting",
                   {{"wall", difference_json(comparison.wall, diff.conclusive())},
                    {"parts", std::move(parts)}}},
                  {"findings",
                   {{"came", placed_findings_json(comparison.came)},
                    {"went", placed_findings_json(comparison.went)}}},
                  {"system", std::move(system)}});
}

}  // namespace clwhy::report
