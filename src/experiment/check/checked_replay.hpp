// Replays a recorded run with its kernels checked, and says what was found in the run's own terms.
//
// The checker is switched on by the environment, which the replay inherits from the caller.
#pragma once

#include "experiment/engine/trial.hpp"

namespace clwhy::experiment {

// Adds one process's commands, faults and gaps to `checks`. Gives the replay, whose calls have the
// sites of the recorded ones.
Trial check_replay(const model::Model& model, model::ProcessId process, const Script& script,
                   const PlaySettings& settings, model::Checks& checks);

// Whether two runs of one command went wrong in the same way, whichever work-item was first.
bool is_same_fault(const model::KernelFault& one, const model::KernelFault& other);

}  // namespace clwhy::experiment
