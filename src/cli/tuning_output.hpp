// What `clwhy tune` prints.
#pragma once

#include "report/page.hpp"
#include "tune/tune.hpp"

namespace clwhy::cli {

// Where the user had them written; empty if nowhere.
struct TuningFiles {
  std::string json, patch;
};

void write_tuning(report::Page& page, const experiment::Subject& subject,
                  const tune::Tuning& tuning, const TuningFiles& files);
std::string tuning_json_text(const experiment::Subject& subject, const tune::Tuning& tuning);

// tuning_winner.cpp
double gain_between(model::Duration before, model::Duration after);
bool is_rewritten(const tune::Winner& winner);
void write_winner(report::Page& page, const experiment::Subject& subject,
                  const tune::Tuning& tuning, const TuningFiles& files);
// The diff, after the changes to the host program as comments.
std::string patch_file_text(const experiment::Subject& subject, const tune::Tuning& tuning);

}  // namespace clwhy::cli
