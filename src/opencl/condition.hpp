#pragma once

#include <optional>

#include "opencl/tokens.hpp"

namespace clwhy::opencl {

/// The truth of an #if expression whose macros are expanded. Identifiers and uncertain tokens have
/// unknown values, which leave the result empty unless the rest decides it.
std::optional<bool> evaluate_condition(const Tokens& expression);

}  // namespace clwhy::opencl
