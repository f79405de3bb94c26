// Tests a device's vector built-ins against its scalar ones.
#pragma once

#include "launch/program_state.hpp"
#include "launch/vectorize.hpp"

namespace clwhy::detail {

/// Whether the vector code may stand for the body, at this width and with these build options.
/// Every built-in that it calls must give the scalar one's bits, whatever the other lanes hold; or
/// else come within 4 ulp, keep special and whole values, and feed nothing that magnifies the gap.
/// PoCL's `pow` of doubles fails this beside a zero. The verdict is cached.
bool agrees_with_scalars(ContextState& context, const std::string& options, const VectorBody& body,
                         std::size_t width);

}  // namespace clwhy::detail
