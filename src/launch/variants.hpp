// The ways to run an automatic launch, and what each comes to for a given size.
#pragma once

#include "launch/launch.hpp"

namespace clwhy::detail {

/// Launches of one class share their candidates and their winner.
std::string size_class(const KernelState& kernel, const Range& work);

/// The first guess, then the others worth measuring. They depend on the size's class alone.
std::vector<Variant> candidate_variants(KernelState& kernel, const Range& work);

/// The variant of Tuning::pinned.
Variant reproducible_variant(const KernelState& kernel, const Range& work);

/// Throws if the kernel cannot be built that way.
void check_variant(KernelState& kernel, const Variant& variant);

/// Builds the variant if need be. Its local size shrinks to what the build and the size allow.
Plan make_plan(KernelState& kernel, const Variant& variant, const Range& work, Keep keep);

}  // namespace clwhy::detail
