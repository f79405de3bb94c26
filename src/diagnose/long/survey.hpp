// Analyses a run window by window, on several cores.
#pragma once

#include <functional>

#include "diagnose/long/tally.hpp"
#include "model/parts/window.hpp"

namespace clwhy::diagnose {

using Diagnose = std::function<Diagnosis(model::Model&)>;

struct SurveyOptions {
  model::Pace pace = model::Pace::usual();
  size_t threads = 0;         // 0: as many as there are cores and room for
  bool has_overview = false;  // which only a page needs
  bool wants_ending = true;   // if not, the last window is left out, since it may yet grow
  Diagnose diagnose = [](model::Model& model) { return diagnose::diagnose(model); };
};

class Survey {
 public:
  // It begins where the loader's part does, with any totals that the trace has of earlier calls.
  Survey(model::Loader& loader, SurveyOptions options);

  // Takes in each whole window that the trace has beyond those so far, and gives the last.
  Tally advance();
  // For a trace that has been replaced by a shorter one of the same run, or opened again.
  void use(model::Loader& loader) { loader_ = &loader; }

  Tally total;                 // of the whole windows
  trace::Checkpoint frontier;  // where the last one starts
  // With one thread, these come in order. The first takes the place of adding to `total`.
  std::function<void(const trace::Checkpoint& start, Tally window)> on_window;
  std::function<void(const trace::Checkpoint&)> on_new_checkpoint;

 private:
  class Round;
  Tally tally_of(model::Window& window);
  void add_findings(const model::Window& window, std::vector<Finding>& findings, Tally& tally);

  model::Loader* loader_;
  SurveyOptions options_;
  std::mutex mutex_;
  std::map<RuleAndKey, FindingTally::Rank> best_ranks_;
};

// A window of the run was checked. What was checked, and what not, needs the run as a whole.
struct IsChecked {};

}  // namespace clwhy::diagnose
