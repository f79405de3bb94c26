// The automatic launch.
#pragma once

#include "launch/tuner.hpp"
#include "launch/variants.hpp"

namespace clwhy::detail {

/// The tuner of this kernel and size, shared by every kernel of the context with the same source.
Tuner& tuner_for(KernelState& kernel, const Range& work);

/// What a pin or Tuning::pinned prescribes, if anything.
std::optional<Variant> prescribed_variant(const KernelState& kernel, const Range& work);
Variant current_variant(KernelState& kernel, const Range& work);

Event launch_automatic(const Request& request);
Variant tune_on_copies(KernelState& kernel, const Queue& queue, const Range& work);

/// Checks an element-wise launch against its buffers, and sets its range. Returns whether vector
/// variants would be right for these arguments.
bool prepare_elementwise(const Request& request);

}  // namespace clwhy::detail
