// Local sizes for a rewritten kernel, whose launch has fewer work-items or other dimensions.
#pragma once

#include "tune/candidate.hpp"

namespace clwhy::tune {

// The local size nearest to that of `model` that suits `candidate` in every recorded launch.
std::optional<kernel::Extent> local_size_like(Catalog& catalog, const Candidate& candidate,
                                              const Candidate& model);

// Those worth a trial, the likeliest first. None if the kernel depends on its local size.
std::vector<kernel::Extent> local_sizes_for(Catalog& catalog, const Candidate& candidate);

}  // namespace clwhy::tune
