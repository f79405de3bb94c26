// Runs a winner, and then the original, under `clwhy check`.
//
// The checker lies beneath the recorder, which is preloaded. So this takes a new program: this same
// executable, which reads what to do from a file.
#pragma once

#include "tune/candidate.hpp"
#include "tune/trials.hpp"

namespace clwhy::tune {

struct CheckedRun {
  struct Fault {
    trace::Fault kind{};
    std::string text;  // "a race on `sums`"
  };
  bool has_result = false;
  std::string obstacle;  // why the kernel could not be checked; empty if time ran out
  std::vector<Fault> faults;
};

struct CheckedPair {
  CheckedRun winner, original;
};
// All ends by `stop_at`, and the original's run earlier by `spared`.
CheckedPair run_checked(Catalog& catalog, const Inputs& inputs, const Candidate& winner,
                        const TrialOptions& options, model::Duration stop_at,
                        model::Duration spared);

// `clwhy tune` asks this first. In that new program it does the work, and gives true.
bool perform_checked_run_if_asked();

}  // namespace clwhy::tune
