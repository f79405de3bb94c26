// The keys of `clwhy tune --json` are public interface: add to them, never change one.
#include <nlohmann/json.hpp>

#include "cli/tuning_output.hpp"
#include "report/json.hpp"

namespace clwhy::cli {
namespace {

using report::Json;
using tune::Estimate;
using tune::Roofline;

Json ceilings_json(const probe::Ceilings& ceilings) {
  Json json = Json::object();
  for (const auto& [key, value] : probe::figures_of(ceilings))
    json[std::string(key)] = value ? Json(value) : Json();
  json["busy_percent"] = ceilings.busy_percent;
  return json;
}

Json counts_json(const Estimate& estimate) {
  const counting::Work& work = estimate.counts.work;
  return {{"estimated", true},
          {"source", !estimate.simulated ? "user"
                     : estimate.given    ? "oclgrind+user"
                                         : "oclgrind"},
          {"flops", std::round(work.flops)},
          {"double_flops", std::round(work.double_flops)},
          {"function_calls", std::round(work.function_calls)},
          {"integer_operations", std::round(work.integer_operations)},
          {"bytes", std::round(work.bytes)},
          {"footprint_bytes", std::round(estimate.counts.footprint_bytes)}};
}

Json roofline_json(const std::optional<Roofline>& placed) {
  if (!placed) return {};
  const Roofline& roofline = *placed;
  const double bytes = roofline.estimate ? roofline.estimate->counts.footprint_bytes : 0;
  Json points = Json::array();
  for (const tune::Point& point : roofline.points) {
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

}  // namespace

std::string tuning_json_text(const experiment::Subject& subject, const tune::Tuning& tuning) {
  const tune::Trials trials = tuning.trials.value_or(tune::Trials{});
  Json variants = Json::array();
  for (const tune::Variant& variant : trials.variants)
    variants.push_back({{"description", variant.description},
                        {"time_ns", variant.time ? Json(variant.time->count()) : Json()},
                        {"finalist", variant.finalist},
                        {"rejected", variant.time ? Json() : Json(variant.rejected)}});
  Json json = report::json_head(subject.model.run);
  json.update(
      {{"kernel", subject.kernel},
       {"launch", subject.number},
       {"device", tuning.device},
       {"inputs", tuning.recorded_inputs ? "recorded" : "made-up"},
       {"speedup", trials.speedup},
       {"recorded_ns", subject.recorded_time ? Json(subject.recorded_time->count()) : Json()},
       {"baseline_ns", tuning.trials ? Json(trials.baseline.count()) : Json()},
       {"best_ns", tuning.trials ? Json(trials.best.count()) : Json()},
       {"best", trials.change.empty() ? Json() : Json(trials.variants[1].description)},
       {"change", trials.change},
       {"variants", std::move(variants)},
       {"roofline", roofline_json(tuning.roofline)},
       {"recorded_roofline", roofline_json(tuning.recorded_roofline)},
       {"notes", tuning.notes}});
  return report::to_text(json);
}

}  // namespace clwhy::cli
