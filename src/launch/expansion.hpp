// An element-wise kernel's code as the driver's own preprocessor leaves it.
#pragma once

#include "launch/program_state.hpp"
#include "launch/vectorize.hpp"

namespace clwhy::detail {

/// Empty if the code includes a file, has a pragma that could change its meaning, or cannot be cut
/// into pieces that the driver will spell out.
std::optional<ElementCode> expand_element(ContextState& context, const std::string& preamble,
                                          const std::string& parameters, const std::string& body,
                                          const std::string& options);

}  // namespace clwhy::detail
