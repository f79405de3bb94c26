#pragma once

#include <optional>

#include "launch/parameters.hpp"
#include "launch/vector_value.hpp"

namespace clwhy::detail {

/// Code with macros and the names of number types expanded, as the compiler will see it.
struct ElementCode {
  Tokens preamble;
  Parameters parameters;
  Tokens body;
};

struct VectorBody {
  /// One statement to a line, in terms of `vector_support`, CLWHY_LOAD and CLWHY_STORE.
  std::string code;
  std::map<std::string, VectorCall> calls;  ///< Of built-ins, by the variable that has the result.
  /// It loads before it stores, and still agrees with the body if buffers overlap.
  bool tolerates_aliases;
  /// The arrays from which all elements read one value, as in `alpha[0]`, and the length that their
  /// literal indices need. Those are read whatever the conditions.
  std::map<std::string, std::size_t> shared;
};

struct VectorTarget {
  std::string index_type;  ///< The device's size_t.
  bool double_literals;    ///< Whether 0.5 is a double.
  bool cpu;
  /// Of a reduction, whose body returns a value. The code then starts from `clwhy_identity()`, and
  /// returns what the preamble's `clwhy_combine` makes of `clwhy_total` and the values.
  std::string fold_type;
};

/// Whether `name[i]` stands at that place, or anywhere.
bool is_element_at(const Tokens& body, std::size_t at, const std::string& name);
bool is_indexed(const Tokens& body, const std::string& name);

/// Rewrites an element-wise body for several elements at once, with both sides of every branch
/// computed and then merged. Some runtimes never vectorize a call to a math function themselves.
/// Empty for anything but declarations, assignments, `if`, `return`, loops that are the same for
/// every element, and expressions over `name[i]`, array elements that are the same for every
/// element, and the preamble's functions of numbers.
std::optional<VectorBody> vectorize(const ElementCode& element, const VectorTarget& target);

}  // namespace clwhy::detail
