#include "report/json.hpp"
#include "diagnose/rule.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "model/describe.hpp"
#include "report/accounting.hpp"
#include "report/coverage.hpp"
#include "report/system.hpp"

namespace clwhy::report {
namespace {

Json evidence_json(const diagnose::EvidenceList& evidence) {
  Json json = Json::object();
  for (const auto& entry : evidence)
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::is_same_v<T, model::Duration>)
            json[entry.first] = value.count();
          else
            json[entry.first] = value;
        },
        entry.second);
  return json;
}

// The library leaves DEL and the controls from U+0080 to U+009F as they are.
std::string dumped(const Json& json, int indent) {
  std::string text;
  for (const unsigned char c : json.dump(indent, ' ', false, Json::error_handler_t::replace)) {
    const bool is_c1 = c >= 0x80 && c < 0xA0 && text.ends_with('\xC2');
    if (is_c1) text.pop_back();
    if (is_c1 || c == 0x7F)
      text += fmt::format("\\u{:04x}", c);
    else
      text += static_cast<char>(c);
  }
  return text;
}

}  // namespace

Json json_head(const model::Run& run) {
  return {{"schema", json_schema},
          {"complete", run.complete()},
          {"missing", run.missing},
          {"dropped_records", run.dropped_records}};
}

Json frame_json(const model::Frame& frame) {
  return {{"file", frame.file},
          {"line", frame.line},
          {"function", frame.function},
          {"module", frame.module}};
}

Json calls_json(const diagnose::Statistics& statistics) {
  Json json = Json::object();
  for (const diagnose::CallStatistics& call : statistics.calls)
    json[std::string(trace::name_of(call.api))] = {{"count", call.count},
                                                   {"total_ns", call.total.count()},
                                                   {"max_ns", call.max.count()},
                                                   {"failed", call.failed}};
  return json;
}

Json run_json(const model::Run& run) {
  using How = trace::run_end::How;
  return {{"command", run.all_facts("argument")},
          {"wall_ns", run.wall().count()},
          {"from_ns", run.from.time_since_epoch().count()},
          {"kept_from_ns", run.kept_from.time_since_epoch().count()},
          {"exit_status", run.system_status        ? Json(run.system_status)
                          : run.how == How::exited ? Json(static_cast<uint32_t>(run.code))
                                                   : Json()},
          {"signal", run.how == How::signalled ? Json(run.code) : Json()}};
}

Json site_json(const model::Model& model, model::CallId call) {
  return frame_json(model.sites[call ? model.calls[call].site : model::SiteId(0)].shown);
}

Json finding_json(const model::Model& model, const diagnose::Finding& finding) {
  const model::Call* call = finding.call ? &model.calls[finding.call] : nullptr;
  Json json = {{"rule", finding.rule},
               {"severity", name_of(finding.severity)},
               {"confidence", name_of(finding.confidence)},
               {"headline", finding.headline},
               {"message", finding.headline + ". " + finding.explanation},
               {"remedy", finding.remedy},
               {"remedy_kind", name_of(diagnose::rule_of(finding).remedy)},
               {"gain", finding.gain},
               {"call", call ? call->name() : ""},
               {"at_ns", call ? Json(call->begin.time_since_epoch().count()) : Json()},
               {"kernels", finding.kernels},
               {"site", site_json(model, finding.call)},
               {"kernel_site", Json()},
               {"stack", Json::array()},
               {"thread", call ? Json(model.threads[call->thread].number) : Json()},
               {"launch", Json()},
               {"count", finding.count},
               {"cost_ns", finding.cost.count()},
               {"saving_ns", finding.saving ? Json(finding.saving->count()) : Json()},
               {"minor", finding.minor},
               {"evidence", evidence_json(finding.evidence)}};
  if (const auto& site = finding.kernel_site)
    json["kernel_site"] = {
        {"file", site->file}, {"line", site->line}, {"column", site->column}, {"text", site->text}};
  if (!call) return json;
  for (const model::Frame& frame : model.sites[call->site].frames)
    json["stack"].push_back(frame_json(frame));
  if (call->command() && model.function_of(call->command()))
    json["launch"] = launch_number(model, call->command());
  return json;
}

Json suppressed_json(const model::Model& model, const std::vector<diagnose::Suppressed>& all) {
  Json findings = Json::array();
  for (const diagnose::Suppressed& each : all) {
    findings.push_back(finding_json(model, each.finding));
    findings.back()["suppression"] = {
        {"file", each.file}, {"line", each.line}, {"reason", each.reason}};
  }
  return {{"suppressed", all.size()}, {"suppressed_findings", std::move(findings)}};
}

Json kernel_json(const diagnose::KernelStatistics& kernel) {
  const diagnose::Spread& device = kernel.device;
  return {{"name", kernel.name},
          {"launches", kernel.launches},
          {"timed_launches", kernel.timed_launches},
          {"device_ns",
           {{"total", device.total.count()},
            {"min", device.min.count()},
            {"median", device.median.count()},
            {"p99", device.p99.count()},
            {"max", device.max.count()}}},
          {"estimated", kernel.sampled()},
          {"estimated_total_ns", kernel.estimated_total.count()}};
}

Json system_json(const model::Model& model) {
  Json json = {{"facts", Json::object()}, {"devices", Json::array()}};
  for (const auto& [key, value] : model.run.facts) json["facts"][key].push_back(value);
  for (const DeviceFacts& device : device_facts(model))
    json["devices"].push_back(
        {{"name", device.name},
         {"type", device.type},
         {"platform", device.platform},
         {"version", device.version},
         {"driver", device.driver},
         {"used", device.used},
         {"clock_error_ns", device.clock_error ? Json(device.clock_error->count()) : Json()}});
  return json;
}

Json report_json(const model::Model& model, const diagnose::Diagnosis& diagnosis) {
  Json json = json_head(model.run);
  json.update({{"run", run_json(model.run)},
               {"windows", diagnosis.windows ? diagnosis.windows->count : 1},
               {"system", system_json(model)},
               {"estimated_overhead_ns", diagnosis.statistics.overhead.count()},
               {"calls", calls_json(diagnosis.statistics)},
               {"kernels", Json::array()},
               {"accounting", accounting_json(model, diagnosis.accounting)},
               {"check", coverage_json(model)},
               {"findings", Json::array()}});
  for (const auto& kernel : diagnosis.statistics.kernels)
    json["kernels"].push_back(kernel_json(kernel));
  for (const auto& finding : diagnosis.findings)
    json["findings"].push_back(finding_json(model, finding));
  json.update(suppressed_json(model, diagnosis.suppressed));
  return json;
}

std::string to_text(const Json& json) { return dumped(json, 2) + "\n"; }
std::string to_line(const Json& json) { return dumped(json, -1); }

std::string report_json_text(const model::Model& model, const diagnose::Diagnosis& diagnosis) {
  return to_text(report_json(model, diagnosis));
}

}  // namespace clwhy::report
