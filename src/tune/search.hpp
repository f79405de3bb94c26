// The trials as the child process runs them: sizes, rewrites, and then fresh timings of the best.
#pragma once

#include "kernel/protocol.hpp"
#include "tune/candidate.hpp"
#include "tune/journal.hpp"
#include "tune/trials.hpp"

namespace clwhy::tune {

// A candidate that was confirmed to be faster than the recorded launch.
struct Finalist {
  std::string key;
  double baseline_ns = 0, ns = 0;
  // The keys of the candidates that lead up to it, with their times, or 0 where none was taken.
  std::vector<std::pair<std::string, double>> stages;
};

struct SearchOutcome {
  double baseline_ns = 0;
  std::optional<Finalist> plain, rewritten;
  uint64_t untried = 0;
  std::string base;  // the key of what the rewrites were tried on
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finalist, key, baseline_ns, ns, stages)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SearchOutcome, baseline_ns, plain, rewritten, untried, base)

// `began` is when the first process did. Exits the process after a variant that may have damaged
// it.
SearchOutcome run_search(Catalog& catalog, const Inputs& inputs, const TrialOptions& options,
                         model::Duration began, Journal& journal);

}  // namespace clwhy::tune
