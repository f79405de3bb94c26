// What vector code builds on: names for its width, and stand-ins for sin, cos and tan on CPUs.
#pragma once

#include <string>
#include <string_view>

namespace clwhy::detail {

/// The stand-in for a function of floats, or the function itself if it needs none.
std::string float_function_on_cpu(const std::string& function);

/// OpenCL C that defines CLWHY_V and CLWHY_MASK for CLWHY_WIDTH, and the stand-ins that `code`
/// calls.
std::string vector_support(std::string_view code);

}  // namespace clwhy::detail
