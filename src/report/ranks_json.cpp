// The keys of `clwhy report --json` on several traces are public interface.
#include <nlohmann/json.hpp>

#include "report/json.hpp"
#include "report/ranks.hpp"

namespace clwhy::report {
namespace {

using diagnose::MergedJob;

// A trace from outside any job goes by its place in `ranks`.
Json rank_number(const MergedJob& job, size_t index) {
  return job.ranks[index].number.value_or(index);
}

Json rank_json(const MergedJob& job, size_t index) {
  const diagnose::Rank& rank = job.ranks[index];
  using How = trace::run_end::How;
  Json parts = Json::object();
  for (const diagnose::Part part : diagnose::all_parts)
    parts[std::string(key_of(part))] = rank.parts[part].count();
  return {{"rank", rank_number(job, index)},
          {"trace", rank.path},
          {"host", rank.host},
          {"complete", rank.missing.empty()},
          {"exit_status", rank.how == How::exited ? Json(rank.code) : Json()},
          {"signal", rank.how == How::signalled ? Json(rank.code) : Json()},
          {"launches", rank.launches},
          {"wall_ns", rank.wall.count()},
          {"call_ns", rank.call_time.count()},
          {"device_ns", rank.device_time.count()},
          {"parts", std::move(parts)}};
}

Json imbalance_json(const MergedJob& job, const diagnose::Imbalance& figure) {
  return {{"min_ns", figure.min.count()},
          {"mean_ns", figure.mean.count()},
          {"max_ns", figure.max.count()},
          {"excess", figure.excess()},
          {"rank", rank_number(job, figure.most)}};
}

Json merged_finding_json(const MergedJob& job, const diagnose::MergedFinding& merged) {
  const diagnose::Finding& finding = merged.placed.finding;
  Json json = Json::parse(merged.detail);
  json.update({{"kernels", finding.kernels},
               {"count", finding.count},
               {"cost_ns", finding.cost.count()},
               {"saving_ns", finding.saving ? Json(finding.saving->count()) : Json()},
               {"worst_rank", rank_number(job, merged.worst)},
               {"ranks", Json::array()}});
  for (const size_t rank : merged.ranks) json["ranks"].push_back(rank_number(job, rank));
  return json;
}

}  // namespace

std::string finding_json_text(const model::Model& model, const diagnose::Finding& finding) {
  return to_text(finding_json(model, finding));
}

std::string job_json_text(const JobReport& report, const AnalyseTrace& analyse) {
  const MergedJob& job = report.job;
  const std::vector<std::string> missing = job_missing(report);
  uint64_t dropped = 0;
  Json ranks = Json::array(), kernels = Json::array(), findings = Json::array();
  for (size_t i = 0; i < job.ranks.size(); i++) {
    dropped += job.ranks[i].dropped_records;
    ranks.push_back(rank_json(job, i));
  }
  for (const diagnose::KernelStatistics& kernel : job.statistics.kernels) {
    kernels.push_back(kernel_json(kernel));
    kernels.back()["imbalance"] = imbalance_json(job, job.kernels.at(kernel.name));
  }
  for (const diagnose::MergedFinding& merged : job.findings)
    findings.push_back(merged_finding_json(job, merged));

  const diagnose::Analysis slowest = analyse(job.ranks[job.slowest].path);
  Json json = report_json(slowest.model, slowest.diagnosis);
  json.update({{"complete", missing.empty()},
               {"missing", missing},
               {"dropped_records", dropped},
               {"estimated_overhead_ns", job.statistics.overhead.count()},
               {"calls", calls_json(job.statistics)},
               {"kernels", std::move(kernels)},
               {"findings", std::move(findings)},
               {"slowest_rank", rank_number(job, job.slowest)},
               {"imbalance",
                {{"judged_by", job.slowest_by_device ? "device" : "wall"},
                 {"wall", imbalance_json(job, job.wall)},
                 {"calls", imbalance_json(job, job.call_time)},
                 {"device", imbalance_json(job, job.device_time)}}},
               {"ranks", std::move(ranks)}});
  json["suppressed"] = report.suppressed.size();
  json["suppressed_findings"] = Json::array();
  for (const std::string& detail : report.suppressed_details)
    json["suppressed_findings"].push_back(Json::parse(detail));
  if (report.checked) {
    json["check"]["complete"] = report.not_checked.empty() && report.unreadable.empty();
    json["check"]["not_checked"] = report.not_checked;
  }
  return to_text(json);
}

}  // namespace clwhy::report
