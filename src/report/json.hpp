// The JSON form of an analysis. Its keys are public interface: add to them, never change one.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "diagnose/diagnosis.hpp"

namespace clwhy::report {

using Json = nlohmann::ordered_json;
inline constexpr int json_schema = 1;

// What every document about one trace begins with: the schema, and what the trace lacks.
Json json_head(const model::Run& run);
Json frame_json(const model::Frame& frame);
Json calls_json(const diagnose::Statistics& statistics);
Json run_json(const model::Run& run);
Json site_json(const model::Model& model, model::CallId call);
Json finding_json(const model::Model& model, const diagnose::Finding& finding);
// The keys `suppressed` and `suppressed_findings`.
Json suppressed_json(const model::Model& model, const std::vector<diagnose::Suppressed>& all);
Json kernel_json(const diagnose::KernelStatistics& kernel);
Json system_json(const model::Model& model);
Json report_json(const model::Model& model, const diagnose::Diagnosis& diagnosis);

// Bytes that are not UTF-8 become U+FFFD, and every control character is escaped.
std::string to_text(const Json& json);  // indented, with a final newline
std::string to_line(const Json& json);
std::string report_json_text(const model::Model& model, const diagnose::Diagnosis& diagnosis);

}  // namespace clwhy::report
