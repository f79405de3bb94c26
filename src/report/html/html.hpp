// The report as one web page that needs no other file and no network.
#pragma once

#include <string>
#include <vector>

#include "diagnose/diagnosis.hpp"
#include "model/load.hpp"
#include "profile/profile.hpp"
#include "report/export/output_file.hpp"
#include "report/html/detail.hpp"
#include "report/ranks.hpp"

namespace clwhy::report {

struct HtmlOptions {
  uint64_t span_limit = Detail::default_limit;
  std::vector<std::string> tuning_paths;  // of what `clwhy tune --json` printed
  const JobReport* job = nullptr;         // if the run is its rank_to_draw()
  Source source{};
  std::span<const profile::Profile> profiles;
};

// A job's page draws one rank: the one with the worst error, or else the slowest.
size_t rank_to_draw(const diagnose::MergedJob& job);

// The page shows the raw arguments of the calls that these options keep.
inline model::LoadOptions html_load_options() { return {.call_details = 20'000}; }

// Gives whether the page holds every span.
bool write_html(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                const HtmlOptions& options, OutputFile& file);

}  // namespace clwhy::report
