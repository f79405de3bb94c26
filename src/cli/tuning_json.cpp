// The keys of `clwhy tune --json` are public interface: add to them, never change one.
#include <nlohmann/json.hpp>

#include "cli/tuning_output.hpp"
#include "report/json.hpp"
#include "report/profile/roofline_json.hpp"

namespace clwhy::cli {

using report::Json;
using report::roofline_json;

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
