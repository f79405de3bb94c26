// Replays a script under the recorder, to see what clwhy makes of it.
//
// The recorder is preloaded, so the replay must be a new program: this same executable, which
// reads the script from a temporary file.
#pragma once

#include "experiment/engine/playback.hpp"

namespace clwhy::experiment {

struct Trial {
  Outcome outcome;
  model::Model recording;
};

// The environment in which no driver keeps compiled kernels.
inline constexpr std::pair<const char*, const char*> cold_cache_settings[] = {
    {"POCL_KERNEL_CACHE", "0"}, {"CUDA_CACHE_DISABLE", "1"}, {"MESA_SHADER_CACHE_DISABLE", "true"}};

Trial run_trial(const Script& script, const PlaySettings& settings, bool cold_caches);

// By step: its call in the trial's recording, if it made one. Those of queries may be off, since
// the engine makes some of its own.
std::vector<model::CallId> replayed_calls(const Script& script, const Trial& trial);

// `clwhy replay` asks this first. In a trial's process it runs the script, and gives true.
bool perform_trial_if_asked();

}  // namespace clwhy::experiment
