// Numbers as kernel arguments: one is converted to its parameter's type only if its value is kept.
#pragma once

#include <clwhy/argument.hpp>
#include <cstdint>
#include <optional>
#include <string>

#include "opencl/number_types.hpp"

namespace clwhy::detail {

ValueType value_type_of(const opencl::NumberType& type);
bool is_integer(ValueType type);
/// An integer or real of a size that the functions below can read.
bool is_number(ValueType type);
/// "uint", or "a type of 12 bytes".
std::string name_of_type(ValueType type);

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// The bits of a value of 1, 2, 4 or 8 bytes, sign-extended if it is a signed integer.
std::uint64_t widen_integer(const void* bytes, ValueType type);
std::string narrow_integer(std::uint64_t bits, std::size_t size);

/// The bytes of the same value in another type; empty if that type does not have it.
std::optional<std::string> convert_exactly(const void* bytes, ValueType given, ValueType wanted);
/// Why it is empty, and what to write instead.
std::string explain_inexact(const void* bytes, ValueType given, ValueType wanted);

}  // namespace clwhy::detail
