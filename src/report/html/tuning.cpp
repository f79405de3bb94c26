#include "report/html/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "text/units.hpp"

namespace clwhy::report {
namespace {

Json tuning_field(const Json& object, const char* key) { return object.value(key, Json()); }

// Null and absent keys are 0 or empty.
template <class T>
T tuning_value(const Json& object, const char* key) {
  const Json value = tuning_field(object, key);
  return value.is_null() ? T() : value.get<T>();
}

}  // namespace

viewer::Roofline checked_roofline(const Json& roofline) {
  std::vector<viewer::RooflinePoint> points;
  for (const Json& point : tuning_field(roofline, "points"))
    points.push_back({.label = tuning_value<std::string>(point, "label"),
                      .ns = tuning_value<double>(point, "time_ns"),
                      .rate = tuning_value<double>(point, "operations_per_second"),
                      .fraction = tuning_value<double>(point, "fraction_of_limit")});
  const Json ceilings = tuning_field(roofline, "ceilings");
  return {.device = tuning_value<std::string>(roofline, "device"),
          .verdict = tuning_value<std::string>(roofline, "verdict"),
          .bandwidth = ceilings.is_null() ? 0 : tuning_value<double>(ceilings, "bytes_per_second"),
          .peak = tuning_value<double>(roofline, "operations_per_second_limit"),
          .intensity = tuning_value<double>(roofline, "intensity"),
          .points = points};
}

namespace {

viewer::Tuning checked_tuning(const Json& tuning, Source source) {
  auto change = tuning_value<std::vector<std::string>>(tuning, "change");
  const auto rejection = [&](const Json& variant) {
    const auto reason = tuning_value<std::string>(variant, "rejected");
    return source == Source::shown ? reason : reason.substr(0, reason.find(':'));  // then a log
  };
  if (source == Source::left_out)
    std::erase_if(change,
                  [](const std::string& step) { return step.find("#define") != step.npos; });
  const bool shows_source = source == Source::shown;
  std::vector<viewer::TuningStep> steps;
  // A step's description, and a note, may quote the kernel.
  for (const Json& step : tuning_field(tuning, "steps"))
    steps.push_back(
        {.description = tuning_value<std::string>(
             step,
             shows_source || tuning_field(step, "rewrite").is_null() ? "description" : "rewrite"),
         .ns = tuning_value<double>(step, "time_ns"),
         .gain = tuning_value<double>(step, "speedup")});
  using Texts = std::vector<std::string>;
  std::vector<viewer::Variant> variants;
  std::vector<viewer::Roofline> rooflines;
  for (const char* key : {"variants", "rewrites"})
    for (const Json& variant : tuning_field(tuning, key))
      variants.push_back({.description = tuning_value<std::string>(variant, "description"),
                          .ns = tuning_value<double>(variant, "time_ns"),
                          .rejected = rejection(variant)});
  for (const char* key : {"roofline", "recorded_roofline"})
    if (const Json roofline = tuning_field(tuning, key); !roofline.is_null())
      rooflines.push_back(checked_roofline(roofline));
  return {.kernel = tuning.at("kernel").get<std::string>(),
          .device = tuning_value<std::string>(tuning, "device"),
          .speedup = tuning_value<double>(tuning, "speedup"),
          .baseline = tuning_value<double>(tuning, "baseline_ns"),
          .best = tuning_value<double>(tuning, "best_ns"),
          .steps = steps,
          .change = change,
          .conditions = tuning_value<Texts>(tuning, "conditions"),
          .patch = shows_source ? tuning_value<std::string>(tuning, "patch") : "",
          .notes = shows_source ? tuning_value<Texts>(tuning, "notes") : Texts(),
          .variants = variants,
          .rooflines = rooflines};
}

}  // namespace

viewer::Tuning read_tuning(const model::Model& model, const std::string& path, Source source) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fopen(path.c_str(), "rb"), fclose);
  if (!file) throw text::BadInput(fmt::format("cannot read {}: {}", path, strerror(errno)));
  const auto refuse = [&path](std::string_view why) {
    return text::BadInput(
        fmt::format("{} is not the output of `clwhy tune --json`: {}", path, why));
  };
  try {
    // Copying a value recurses as deep as it nests.
    const Json tuning = Json::parse(file.get(), [&refuse](int depth, auto, const Json&) {
      return depth < 32 ? true : throw refuse("it nests too deeply");
    });
    if (!tuning.contains("kernel") || !tuning.contains("speedup"))
      throw refuse("it lacks `kernel` or `speedup`");
    if (tuning.value("schema", json_schema) > json_schema)
      throw text::BadInput(fmt::format("{} is from a newer version of clwhy", path));
    const auto kernel = tuning.at("kernel").get<std::string>();
    if (!std::count(model.kernel_names.begin(), model.kernel_names.end(), kernel))
      throw text::BadInput(fmt::format("{} tunes `{}`, which is not in this trace", path, kernel));
    return checked_tuning(tuning, source);
  } catch (const Json::parse_error& error) {
    throw refuse(fmt::format("it is not JSON in UTF-8, at byte {}", error.byte));
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw refuse(message.substr(message.find(' ') + 1));  // after the library's code
  }
}

}  // namespace clwhy::report
