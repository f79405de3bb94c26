#pragma once

#include <optional>

#include "launch/aliases.hpp"
#include "opencl/source_scan.hpp"
#include "opencl/tokens.hpp"

namespace clwhy::detail {

/// Tokens with macros and the names of number types expanded, as the compiler will see them.
struct ElementCode {
  opencl::Tokens preamble;
  opencl::Tokens body;
  TypeAliases aliases;
};

struct VectorBody {
  std::string code;  ///< Statements in terms of CLWHY_V, CLWHY_LOAD, CLWHY_STORE and clwhy_lanes.
  bool tolerates_aliases;
};

struct VectorTarget {
  std::string index_type;  ///< The device's size_t.
  bool double_literals;    ///< Whether 0.5 is a double.
  bool cpu;
};

/// Rewrites an element-wise body for several elements at once, with both sides of every branch
/// computed and then merged. Some runtimes never vectorize a call to a math function themselves.
/// Empty for anything but declarations, assignments, `if`, `return`, loops that are the same for
/// every element, and expressions over `name[i]` and the preamble's functions of numbers.
std::optional<VectorBody> vectorize(const ElementCode& element,
                                    const std::vector<opencl::Parameter>& parameters,
                                    const VectorTarget& target);

}  // namespace clwhy::detail
