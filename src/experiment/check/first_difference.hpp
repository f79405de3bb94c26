// Finds where a run's results first differ between two devices. The kernels run unchecked.
#pragma once

#include "experiment/engine/playback.hpp"

namespace clwhy::experiment {

struct ResultComparison {
  std::vector<std::string> paragraphs;
  bool differs = false;  // by more than rounding
};

// Replays on both in step, and compares all that each launch may have written.
ResultComparison compare_devices(const model::Model& model, const Script& script,
                                 const PlaySettings& settings, const std::string& device);

// Compares what a replay reads back with what a capture kept.
ResultComparison compare_with_recording(const model::Model& model, const Script& script,
                                        const PlaySettings& settings);

}  // namespace clwhy::experiment
