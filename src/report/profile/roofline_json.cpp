#include "report/profile/roofline_json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace clwhy::report {

using profile::Estimate;
using profile::Roofline;

namespace {

Json ceilings_json(const probe::Ceilings& ceilings) {
  Json json = Json::object();
  for (const auto& [key, value] : probe::figures_of(ceilings))
    json[std::string(key)] = value ? Json(value) : Json();
  json["busy_percent"] = ceilings.busy_percent;
  return json;
}

Json counts_json(const Estimate& estimate) {
  const profile::Work& work = estimate.work;
  return {{"estimated", true},
          {"source", !estimate.counted ? "user"
                     : estimate.given  ? "counted+user"
                                       : "counted"},
          {"flops", std::round(work.flops)},
          {"double_flops", std::round(work.double_flops)},
          {"function_calls", std::round(work.function_calls)},
          {"integer_operations", std::round(work.integer_operations)},
          {"bytes", std::round(work.bytes)},
          {"footprint_bytes", std::round(work.footprint_bytes)}};
}

}  // namespace

Json roofline_json(const std::optional<Roofline>& placed) {
  if (!placed) return {};
  const Roofline& roofline = *placed;
  const double bytes = roofline.estimate ? roofline.estimate->work.footprint_bytes : 0;
  Json points = Json::array();
  for (const profile::Point& point : roofline.points) {
    const double seconds = std::max<double>(1, point.time.count()) / 1e9;
    points.push_back(
        {{"label", point.label},
         {"time_ns", point.time.count()},
         {"operations_per_second", roofline.operations / seconds},
         {"bytes_per_second", bytes / seconds},
         {"fraction_of_limit", roofline.bound ? Json(roofline.fraction_of_limit(point)) : Json()}});
  }
  return {{"device", roofline.ceilings.device.name},
          {"ceilings", ceilings_json(roofline.ceilings)},
          {"counts", roofline.estimate ? counts_json(*roofline.estimate) : Json()},
          {"operations", std::round(roofline.operations)},
          {"operations_per_second_limit", roofline.operations_ceiling},
          {"intensity", bytes > 0 ? Json(roofline.operations / bytes) : Json()},
          {"bound", roofline.bound ? Json(name_of(*roofline.bound)) : Json()},
          {"limit_ns", roofline.bound ? Json(std::round(roofline.limit_ns)) : Json()},
          {"points", std::move(points)},
          {"verdict", roofline.verdict}};
}

}  // namespace clwhy::report
