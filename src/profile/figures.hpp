// Sums the measures up by line, and puts each access and branch in words.
#pragma once

#include "profile/measures.hpp"
#include "profile/profile.hpp"

namespace clwhy::profile {

// Fills in the lines, accesses, branches and files. `savings` is as for line_shares().
void add_figures(const Measures& measures, const std::map<uint32_t, double>& savings,
                 Profile& profile);

std::string distance_text(int64_t bytes);  // "16 KiB", whatever its sign
// The share of the lanes that reach a region's statement that run the region itself.
double active_share(const Measures& measures, uint32_t region);

}  // namespace clwhy::profile
