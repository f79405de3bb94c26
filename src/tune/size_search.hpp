// Tries the builds and their sizes, with the kernel's source as it is.
#pragma once

#include "tune/runner.hpp"

namespace clwhy::tune {

// Until the runner's time is up. A second call goes on where the first ended.
void search_sizes(Runner& runner);

// Those that passed, with or without rewrites, the fastest first; never the recorded launch.
std::vector<Candidate> ranked(const Journal& journal, bool rewritten);

}  // namespace clwhy::tune
