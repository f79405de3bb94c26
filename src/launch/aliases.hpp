// The names that a source gives to number types, as in `typedef float real;`.
#pragma once

#include <map>
#include <string>

#include "opencl/tokens.hpp"

namespace clwhy::detail {

using TypeAliases = std::map<std::string, std::string>;

/// Only those outside functions, and only where they are the same on every device.
TypeAliases find_type_aliases(const opencl::Tokens& tokens);

}  // namespace clwhy::detail
