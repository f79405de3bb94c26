// The trials as the child process runs them.
#pragma once

#include "tune/search_state.hpp"
#include "tune/trials.hpp"

namespace clwhy::tune {

// Exits the process, with `state.finished` unset, after a variant that may have damaged it.
void run_search(const Subject& subject, const Inputs& inputs, const std::vector<Recipe>& recipes,
                const TrialOptions& options, model::Duration stop_at, SearchState& state);

}  // namespace clwhy::tune
