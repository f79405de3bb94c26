// Tells a read of memory that nothing wrote from a read of wrong results.
#pragma once

#include "experiment/engine/playback.hpp"

namespace clwhy::experiment {

// Those of the outcome's differing checks whose data depends on what new memory happens to hold.
// Plays the script up to three more times, if any check differs.
std::vector<size_t> checks_of_unwritten_memory(const model::Model& model, const Script& script,
                                               const PlaySettings& settings,
                                               const Outcome& outcome);

}  // namespace clwhy::experiment
