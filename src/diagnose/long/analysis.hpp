// The analysis of a trace of any length, in bounded memory.
#pragma once

#include "diagnose/long/survey.hpp"

namespace clwhy::diagnose {

inline constexpr uint64_t most_calls_of_a_part_at_once = 400'000;

struct Analysis {
  model::Model model;  // of a long run, only an excerpt: see Diagnosis::windows
  Diagnosis diagnosis;
  // Of a long run: what each finding's window kept of it, and how the run ends.
  std::vector<FindingTally> findings;
  trace::Excerpt ending;
};

// Of the loader's part. A short run is analysed as one model, and so is a checked one. With
// LoadOptions::annotate, a long one gets its checkpoints.
Analysis analyse(model::Loader& loader, const SurveyOptions& options = {});

// From windows that include the last.
Analysis analysis_of(model::Loader& loader, Tally tally);

// Adds the checkpoints that a long run's trace lacks.
void add_checkpoints(model::Loader& loader);

// A model of the run's last stretch, in which whatever is stuck can be seen.
model::Model load_end(model::Loader& loader);

// A model of the calls that lead up to one of a long run's findings, and a few after it.
model::Model load_around(model::Loader& loader, const Analysis& analysis, size_t finding);

}  // namespace clwhy::diagnose
