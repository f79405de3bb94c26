// The JSON of the accounting and of a kernel's profile; one file, since the library is slow to
// compile.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/describe.hpp"
#include "report/accounting.hpp"
#include "report/explain_kernel.hpp"

namespace clwhy::report {
namespace {

using model::Model;

Json parts_json(const diagnose::Parts& parts) {
  Json json = Json::object();
  for (const diagnose::Part part : diagnose::all_parts)
    json[std::string(key_of(part))] = parts[part].count();
  return json;
}

Json device_use_json(const Model& model, const diagnose::DeviceUse& use) {
  Json gaps = Json::array();
  for (const diagnose::Gap& gap : use.gaps)
    gaps.push_back(
        {{"at_ns", gap.begin.time_since_epoch().count()},
         {"idle_ns", (gap.end - gap.begin).count()},
         {"host", parts_json(gap.host)},
         {"longest_call", gap.longest_call ? Json(trace::name_of(*gap.longest_call)) : Json()},
         {"next", gap.next_in_words},
         {"site", frame_json(model.sites[gap.next_site].shown)}});
  return {{"name", model.device(use.device).name},
          {"busy_ns", use.busy.count()},
          {"idle_ns", use.idle.count()},
          {"estimated", use.estimated},
          {"gaps", std::move(gaps)}};
}

Json waterfall_json(const std::optional<diagnose::Waterfall>& life) {
  if (!life) return nullptr;
  Json json = Json::object();
  for (size_t i = 0; i < diagnose::stage_count; i++)
    json[std::string(key_of(static_cast<diagnose::Stage>(i))) + "_ns"] = life->stages[i].count();
  json["behind_others_ns"] = life->behind_others.count();
  json["unflushed_ns"] = life->unflushed.count();
  json["compiling_ns"] = life->compiling.count();
  json["driver_ns"] = life->driver.count();
  return json;
}

Json run_spread_json(const diagnose::Spread& run, uint64_t launches) {
  if (!launches) return nullptr;
  return {{"launches", launches},
          {"min", run.min.count()},
          {"median", run.median.count()},
          {"p99", run.p99.count()},
          {"max", run.max.count()}};
}

Json shape_profile_json(const Model& model, const diagnose::ShapeProfile& shape) {
  const opencl::WorkSize& size = model.shapes[shape.shape].size;
  const auto sizes = [&](const opencl::Sizes& all) {
    return Json(std::vector(all.begin(), all.begin() + std::min(size.dimensions, 3U)));
  };
  return {{"global", sizes(size.global)},
          {"local", size.local ? sizes(*size.local) : Json()},
          {"offset", shape.offsets_vary ? Json() : sizes(size.offset)},
          {"launches", shape.launches},
          {"run_ns", run_spread_json(shape.run, shape.timed_launches)},
          {"work_groups", shape.work_groups ? Json(shape.work_groups) : Json()},
          {"compute_units", shape.compute_units},
          {"local_bytes", shape.local_bytes},
          {"private_bytes", shape.private_bytes}};
}

Json feed_json(const Model& model, const diagnose::Feed& feed) {
  const double seconds = std::chrono::duration<double>(feed.time).count();
  return {{"kind", kind_name(feed)},
          {"direction", feed.inward ? "in" : "out"},
          {"memory", name_object(model, feed.memory)},
          {"count", feed.count},
          {"bytes", feed.bytes},
          {"time_ns", feed.time.count()},
          {"bytes_per_second",
           seconds > 0 ? Json(static_cast<double>(feed.timed_bytes) / seconds) : Json()}};
}

}  // namespace

Json accounting_json(const Model& model, const diagnose::Accounting& accounting) {
  Json json = {{"wall_ns", accounting.wall.count()},
               {"parts", parts_json(accounting.parts)},
               {"estimated_ns", accounting.estimated.count()},
               {"phases", Json::array()},
               {"devices", Json::array()}};
  for (const diagnose::Phase& phase : accounting.phases)
    json["phases"].push_back({{"name", phase.name},
                              {"count", phase.count},
                              {"depth", phase.depth},
                              {"wall_ns", phase.parts.total().count()},
                              {"parts", parts_json(phase.parts)}});
  for (const diagnose::DeviceUse& use : accounting.devices)
    json["devices"].push_back(device_use_json(model, use));
  return json;
}

Json profile_json(const Model& model, const diagnose::KernelProfile& profile) {
  Json json = {{"kernel", profile.name},
               {"launches", profile.launches},
               {"timed_launches", profile.timed_launches},
               {"first", waterfall_json(profile.first)},
               {"steady", waterfall_json(profile.steady)},
               {"steady_run_ns", run_spread_json(profile.steady_run, profile.steady_launches)},
               {"histogram", Json::array()},
               {"outlier_count", profile.outlier_count},
               {"outliers", Json::array()},
               {"shapes", Json::array()},
               {"transfers", Json::array()},
               {"host_bound_ns", profile.host_bound ? Json(profile.host_bound->count()) : Json()},
               {"stamps_trusted", profile.stamps_trusted},
               {"clock_check", profile.clock_check},
               {"verdict", profile.verdict}};
  for (const auto& bin : profile.histogram)
    json["histogram"].push_back(
        {{"from_ns", bin.from.count()}, {"to_ns", bin.to.count()}, {"count", bin.count}});
  for (const auto& outlier : profile.outliers)
    json["outliers"].push_back({{"launch", outlier.number},
                                {"took_ns", outlier.took.count()},
                                {"usual_ns", outlier.usual.count()},
                                {"cause", outlier.cause}});
  for (const auto& shape : profile.shapes)
    json["shapes"].push_back(shape_profile_json(model, shape));
  for (const auto& feed : profile.feeds) json["transfers"].push_back(feed_json(model, feed));
  return json;
}

std::string kernel_json_text(const Model& model, const diagnose::Diagnosis& diagnosis,
                             const diagnose::KernelProfile& profile,
                             const std::optional<diagnose::Measured>& measured) {
  Json json = json_head(model.run);
  json.update(profile_json(model, profile));
  Json& findings = json["findings"] = Json::array();
  for (const diagnose::Finding& finding : diagnosis.findings)
    if (std::count(finding.kernels.begin(), finding.kernels.end(), profile.name))
      findings.push_back(finding_json(model, finding));
  if (measured) {
    std::vector<std::string_view> matches;
    matches.reserve(measured->matches.size());
    for (const diagnose::Interval* interval : measured->matches) matches.push_back(interval->key);
    json["measured"] = {{"value_ns", measured->value.count()},
                        {"matches", matches},
                        {"verdict", measured->verdict}};
  }
  return to_text(json);
}

}  // namespace clwhy::report
