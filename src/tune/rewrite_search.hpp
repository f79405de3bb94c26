// Searches combinations of rewrites: it changes one thing at a time, and keeps what gains.
#pragma once

#include "tune/runner.hpp"

namespace clwhy::tune {

// `start` has no rewrites. `hints` name the rewrites to try first. The result has none if none
// passed.
Candidate search_rewrites(Runner& runner, const Candidate& start,
                          const std::vector<std::string>& hints);

// Without the steps that it does not need, since each makes the patch longer.
Candidate pruned(Runner& runner, Candidate candidate);

// From its first step to all of them, each with the local size nearest to the recorded one, and
// then the candidate itself if its local size is another.
std::vector<Candidate> stages_of(Catalog& catalog, const Candidate& candidate);

}  // namespace clwhy::tune
