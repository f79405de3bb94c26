// The keys of `clwhy tune --json` are public interface: add to them, never change one.
#include <nlohmann/json.hpp>

#include "cli/tuning_output.hpp"
#include "kernel/protocol.hpp"
#include "report/json.hpp"
#include "report/profile/roofline_json.hpp"

namespace clwhy::cli {

using report::Json;
using report::roofline_json;

namespace {

Json nanoseconds_json(const std::optional<model::Duration>& time) {
  return time ? Json(time->count()) : Json();
}

Json variants_json(const std::vector<tune::Variant>& variants) {
  Json list = Json::array();
  for (const tune::Variant& variant : variants)
    list.push_back({{"description", variant.description},
                    {"time_ns", nanoseconds_json(variant.time)},
                    {"finalist", variant.finalist},
                    {"rejected", variant.time ? Json() : Json(variant.rejected)}});
  return list;
}

Json steps_json(const tune::Winner& winner, model::Duration before) {
  Json list = Json::array();
  for (const tune::Stage& stage : winner.stages) {
    list.push_back({{"rewrite", stage.rewrite.empty() ? Json() : Json(stage.rewrite)},
                    {"description", stage.description},
                    {"time_ns", nanoseconds_json(stage.time)},
                    {"speedup", stage.time ? Json(gain_between(before, *stage.time)) : Json()}});
    before = stage.time.value_or(before);
  }
  return list;
}

Json host_json(const tune::Winner& winner) {
  Json launches = Json::array();
  for (const opencl::WorkSize& size : winner.launches) {
    const auto list = [&](const opencl::Sizes& all) {
      return std::vector(all.begin(), all.begin() + size.dimensions);
    };
    launches.push_back({{"global", list(size.global)},
                        {"local", size.local ? Json(list(*size.local)) : Json()},
                        {"offset", list(size.offset)}});
  }
  return {{"site", winner.site},
          {"launches", launches},
          {"options", winner.options},
          {"further_arguments", winner.further_arguments}};
}

Json verified_json(const tune::Winner& winner) {
  return {{"perturbed_inputs", winner.matches_perturbed},
          {"other_launches", winner.other_launches},
          {"check", winner.passes_check}};
}

Json whole_run_json(const tune::Reach& reach, double speedup) {
  return {{"estimated", true},
          {"launches", reach.launches},
          {"launches_ns", nanoseconds_json(reach.time)},
          {"run_ns", reach.run.count()},
          {"saved_ns", nanoseconds_json(reach.saved(speedup))}};
}

}  // namespace

std::string tuning_json_text(const experiment::Subject& subject, const tune::Tuning& tuning) {
  const tune::Trials trials = tuning.trials.value_or(tune::Trials{});
  const tune::Winner winner = trials.winner.value_or(tune::Winner{});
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
       {"best", trials.winner ? Json(winner.description) : Json()},
       {"change", winner.change},
       {"sizes_speedup", trials.sizes_speedup},
       {"steps", steps_json(winner, trials.baseline)},
       {"host", trials.winner ? host_json(winner) : Json()},
       {"conditions", winner.conditions},
       {"verified", trials.winner ? verified_json(winner) : Json()},
       {"largest_error", trials.winner ? Json(winner.largest_error) : Json()},
       {"whole_run", trials.winner ? whole_run_json(winner.reach, trials.speedup) : Json()},
       {"patch", winner.patch.diff.empty() ? Json() : Json(winner.patch.diff)},
       {"patch_folder", winner.patch.is_of_a_file
                            ? Json(winner.patch.folder.empty() ? "." : winner.patch.folder)
                            : Json()},
       {"apply", winner.tuned ? Json(kernel::Json(*winner.tuned)) : Json()},
       {"variants", variants_json(trials.variants)},
       {"rewrites", variants_json(trials.rewrites)},
       {"roofline", roofline_json(tuning.roofline)},
       {"recorded_roofline", roofline_json(tuning.recorded_roofline)},
       {"notes", tuning.notes}});
  return report::to_text(json);
}

}  // namespace clwhy::cli
