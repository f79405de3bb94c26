#include "report/html/content.hpp"

#include <nlohmann/json.hpp>

#include "diagnose/kernel_profile.hpp"
#include "diagnose/rule.hpp"
#include "model/describe.hpp"
#include "report/html/tuning.hpp"
#include "report/json.hpp"
#include "report/system.hpp"

namespace clwhy::report {
namespace {

template <class T>
int64_t page_id(model::Id<T> id) {
  return id ? int64_t{id.index()} : -1;
}
int64_t page_time(model::Time time) { return time.time_since_epoch().count(); }

template <class Rows, class Convert>
Json page_list(const Rows& rows, Convert convert) {
  Json list = Json::array();
  for (const auto& row : rows) list.push_back(convert(row));
  return list;
}

Json page_parts(const diagnose::Parts& parts) {
  return page_list(parts.ranked(), [&](diagnose::Part part) -> Json {
    return {{"key", key_of(part)}, {"label", label_of(part)}, {"ns", parts[part].count()}};
  });
}

Json page_device_use(const model::Model& model, const diagnose::DeviceUse& use) {
  const Json gaps = page_list(use.gaps, [&](const diagnose::Gap& gap) -> Json {
    return {{"begin", page_time(gap.begin)},
            {"end", page_time(gap.end)},
            {"next", model::describe_command(model, gap.next)},
            {"host", page_parts(gap.host)}};
  });
  return {{"name", use.device ? model.device(use.device).name : "unknown device"},
          {"first", page_time(use.first)},
          {"last", page_time(use.last)},
          {"busy", use.busy.count()},
          {"idle", use.idle.count()},
          {"estimated", use.estimated},
          {"gaps", gaps}};
}

Json page_accounting(const model::Model& model, const diagnose::Accounting& accounting) {
  const Json phases = page_list(accounting.phases, [](const diagnose::Phase& phase) -> Json {
    return {{"name", phase.name},
            {"count", phase.count},
            {"ns", phase.parts.total().count()},
            {"parts", page_parts(phase.parts)}};
  });
  return {{"estimated", accounting.estimated.count()},
          {"parts", page_parts(accounting.parts)},
          {"phases", phases},
          {"devices", page_list(accounting.devices,
                                [&](const auto& use) { return page_device_use(model, use); })}};
}

Json page_finding(const model::Model& model, const diagnose::Finding& finding) {
  Json json = finding_json(model, finding);
  const diagnose::Rule& rule = diagnose::rule_of(finding);
  json["explanation"] = finding.explanation;
  json["background"] = rule.background;
  json["relation"] = name_of(rule.relation);
  json["place"] = finding.call ? model::describe_site(model, finding.call) : "";
  json["occurrences"] = page_list(shown_occurrences(finding), [](const auto& shown) -> Json {
    return {{"call", page_id(shown.call)},
            {"command", page_id(shown.command)},
            {"other", page_id(shown.other)},
            {"late", shown.change == diagnose::Change::command_sooner},
            {"stalled", shown.change == diagnose::Change::call_stops_waiting},
            {"cost", shown.cost.count()}};
  });
  return json;
}

Json page_waterfall(const std::optional<diagnose::Waterfall>& waterfall) {
  if (!waterfall) return nullptr;
  Json stages = Json::array();
  for (size_t i = 0; i < diagnose::stage_count; i++) {
    const auto stage = static_cast<diagnose::Stage>(i);
    stages.push_back(
        {{"key", key_of(stage)}, {"label", label_of(stage)}, {"ns", (*waterfall)[stage].count()}});
  }
  return {{"stages", stages},
          {"behindOthers", waterfall->behind_others.count()},
          {"unflushed", waterfall->unflushed.count()},
          {"compiling", waterfall->compiling.count()},
          {"driver", waterfall->driver.count()}};
}

Json page_shape(const model::Model& model, const diagnose::ShapeProfile& profile) {
  const model::Shape& shape = model.shapes[profile.shape];
  const opencl::WorkSize& size = shape.size;
  return {{"global", opencl::to_string(size.global, size.dimensions)},
          {"local", size.local ? opencl::to_string(*size.local, size.dimensions) : ""},
          {"function", page_id(shape.function)},
          {"launches", profile.launches},
          {"timed", profile.timed_launches},
          {"median", profile.run.median.count()},
          {"max", profile.run.max.count()},
          {"groups", profile.work_groups},
          {"computeUnits", profile.compute_units},
          {"localBytes", profile.local_bytes},
          {"privateBytes", profile.private_bytes}};
}

Json page_profile(const model::Model& model, const diagnose::KernelProfile& profile) {
  const Json bins = page_list(profile.histogram, [](const diagnose::HistogramBin& bin) -> Json {
    return {{"from", bin.from.count()}, {"to", bin.to.count()}, {"count", bin.count}};
  });
  const Json outliers = page_list(profile.outliers, [](const diagnose::Outlier& outlier) -> Json {
    return {{"command", page_id(outlier.launch)},
            {"number", outlier.number},
            {"took", outlier.took.count()},
            {"usual", outlier.usual.count()},
            {"cause", outlier.cause}};
  });
  const Json feeds = page_list(profile.feeds, [&](const diagnose::Feed& feed) -> Json {
    return {{"memory", model::describe_object(model, feed.memory)},
            {"kind", model::kind_name(feed.kind)},
            {"inward", feed.inward},
            {"count", feed.count},
            {"bytes", feed.bytes},
            {"timedBytes", feed.timed_bytes},
            {"ns", feed.time.count()}};
  });
  return {{"name", profile.name},
          {"verdict", profile.verdict},
          {"clockCheck", profile.clock_check},
          {"trusted", profile.stamps_trusted},
          {"first", page_waterfall(profile.first)},
          {"steady", page_waterfall(profile.steady)},
          {"steadyLaunches", profile.steady_launches},
          {"histogram", bins},
          {"outliers", outliers},
          {"outlierCount", profile.outlier_count},
          {"shapes",
           page_list(profile.shapes, [&](const auto& shape) { return page_shape(model, shape); })},
          {"feeds", feeds}};
}

Json page_calls(const diagnose::Statistics& statistics) {
  return page_list(statistics.calls, [](const diagnose::CallStatistics& call) -> Json {
    return {{"name", trace::name_of(call.api)},
            {"count", call.count},
            {"failed", call.failed},
            {"total", call.total.count()},
            {"max", call.max.count()}};
  });
}

Json page_job(const JobReport& report) {
  const diagnose::MergedJob& job = report.job;
  const Json ranks = page_list(job.ranks, [&](const diagnose::Rank& rank) -> Json {
    return {{"name", rank_name(job, &rank - job.ranks.data())},
            {"trace", rank.path},
            {"host", rank.host},
            {"wall", rank.wall.count()},
            {"calls", rank.call_time.count()},
            {"device", rank.device_time.count()},
            {"launches", rank.launches},
            {"parts", page_parts(rank.parts)}};
  });
  Json findings = Json::array();
  for (const diagnose::MergedFinding& merged : job.findings)
    if (const diagnose::Finding& finding = merged.placed.finding; !finding.minor)
      findings.push_back({{"severity", name_of(finding.severity)},
                          {"headline", finding.headline},
                          {"explanation", finding.explanation},
                          {"remedy", finding.remedy},
                          {"place", merged.placed.site},
                          {"ranks", ranks_text(job, merged.ranks)},
                          {"worst", merged.worst}});
  return {{"headline", job_headline(job)}, {"troubles", job_troubles(report)},
          {"balance", balance_text(job)},  {"drawn", rank_to_draw(job)},
          {"slowest", job.slowest},        {"ranks", ranks},
          {"findings", findings}};
}

}  // namespace

std::string page_content(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                         const Detail& detail, const HtmlOptions& options) {
  const diagnose::Statistics& statistics = diagnosis.statistics;
  const Json content = {
      {"tunings", page_list(options.tuning_paths,
                            [&](const std::string& path) { return read_tuning(model, path); })},
      {"job", options.job ? page_job(*options.job) : Json()},
      {"headline", run_headline(model, statistics)},
      {"wall", page_time(model.run.end)},
      {"missing", model.run.missing},
      {"dropped", model.run.dropped_records},
      {"hints", model.devices.empty() ? model.run.all_facts("hint") : std::vector<std::string>()},
      {"spans", detail.spans()},
      {"grain", detail.grain().count()},
      {"overhead", statistics.overhead.count()},
      {"system", page_list(system_rows(model),
                           [](const auto& row) {
                             return Json::array({row.first, row.second});
                           })},
      {"devices", system_json(model).at("devices")},
      {"accounting", page_accounting(model, diagnosis.accounting)},
      {"findings", page_list(diagnosis.findings,
                             [&](const auto& finding) { return page_finding(model, finding); })},
      {"calls", page_calls(statistics)},
      {"kernels", page_list(statistics.kernels, kernel_json)},
      {"profiles", page_list(diagnose::profile_kernels(model, diagnosis),
                             [&](const auto& profile) { return page_profile(model, profile); })}};
  return content.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace clwhy::report
