// The trials as the child process runs them.
#pragma once

#include "tune/ledger.hpp"
#include "tune/trials.hpp"

namespace clwhy::replay::tune {

// Exits the process, with `ledger.finished` unset, after a variant that may have damaged it.
void run_contest(const Subject& subject, const Inputs& inputs, const std::vector<Recipe>& recipes,
                 const TrialOptions& options, model::Duration stop_at, Ledger& ledger);

}  // namespace clwhy::replay::tune
