// A kernel's parameters, from the driver or from their text.
#pragma once

#include "launch/driver.hpp"

#include <map>

#include "launch/tokens.hpp"

namespace clwhy::detail {

struct Parameter {
  enum class Kind { unknown, value, buffer, local, image, sampler };

  Kind kind = Kind::unknown;
  std::string name;
  std::string type;  ///< Without qualifiers or `*`: "uint" for `const unsigned int*`. May be empty.
  std::string declaration;  ///< All that comes before the name; empty if unknown.
  bool read_only = false;

  bool points_to_constant_memory() const;
};

using Parameters = std::vector<Parameter>;

/// The kind of a parameter that is no pointer. A typedef's is unknown: it may hide one.
Parameter::Kind kind_of_type(std::string_view type);

/// The tokens of each parameter.
std::vector<Tokens> split_parameters(const Tokens& list);

/// Parses "const __global float* x, int n". A pointer without an address space is a buffer.
Parameters parse_parameters(const Tokens& list);

/// Empty unless the driver tells, which it need do only after a build with -cl-kernel-arg-info.
Parameters ask_for_parameters(cl_kernel kernel);

/// The names given to number types, as in `typedef float real;`.
using TypeAliases = std::map<std::string, std::string>;

/// Those outside functions, in code that has been preprocessed.
TypeAliases find_type_aliases(const Tokens& tokens);
void resolve_aliases(Parameters& parameters, const TypeAliases& aliases);

}  // namespace clwhy::detail
