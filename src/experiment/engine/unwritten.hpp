// Tells a read of memory that nothing wrote from a read of wrong results.
#pragma once

#include "experiment/engine/playback.hpp"

namespace clwhy::experiment {

// Every new buffer, image and allocation that the host can reach starts full of `byte`. The added
// steps are stores without an origin. `script` must outlive the result.
Script with_memory_preset(const model::Model& model, Script script, char byte);

// Those of the outcome's differing checks whose data depends on what new memory happens to hold.
// Plays the script up to three more times, if any check differs.
std::vector<size_t> checks_of_unwritten_memory(const model::Model& model, const Script& script,
                                               const PlaySettings& settings,
                                               const Outcome& outcome);

}  // namespace clwhy::experiment
