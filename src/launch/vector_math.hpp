// Stand-ins for the vector forms of the trigonometric functions, on CPUs.
#pragma once

#include <string>
#include <string_view>

namespace clwhy::detail {

/// The stand-in for a function of floats, or the function itself if it needs none.
std::string float_function_on_cpu(const std::string& function);

/// The OpenCL C of the stand-ins, in terms of CLWHY_V and CLWHY_WIDTH, if `code` calls any.
std::string_view stand_ins_for(std::string_view code);

}  // namespace clwhy::detail
