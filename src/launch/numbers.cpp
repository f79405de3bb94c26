#include "launch/numbers.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <locale>
#include <sstream>

#include "launch/driver.hpp"

namespace clwhy::detail {
namespace {

template <class T>
T load_as(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// No one type holds every integer of 64 bits: a long double may be just a double.
struct WholeNumber {
  bool negative;
  std::uint64_t magnitude;
};

long double load_real(const void* bytes, ValueType type) {
  if (type.size == sizeof(float)) return load_as<float>(bytes);
  return type.size == sizeof(double) ? load_as<double>(bytes) : load_as<long double>(bytes);
}

// Empty for a fraction, an infinity, a NaN, or a magnitude beyond 64 bits.
std::optional<WholeNumber> load_whole(const void* bytes, ValueType type) {
  if (is_integer(type)) {
    const std::uint64_t bits = widen_integer(bytes, type);
    const bool negative = type.kind == ValueType::Kind::signed_integer && bits >> 63 != 0;
    return WholeNumber{negative, negative ? 0 - bits : bits};
  }
  const long double value = load_real(bytes, type);
  if (value != std::trunc(value) || std::abs(value) >= 0x1p64) return std::nullopt;
  return WholeNumber{value < 0, static_cast<std::uint64_t>(std::abs(value))};
}

std::uint64_t greatest_magnitude(ValueType type, bool negative) {
  const std::uint64_t all_ones = UINT64_MAX >> (64 - 8 * type.size);
  if (type.kind == ValueType::Kind::unsigned_integer) return negative ? 0 : all_ones;
  return all_ones / 2 + (negative ? 1 : 0);
}

template <class Real>
std::optional<std::string> to_real(const void* bytes, ValueType given) {
  using Limits = std::numeric_limits<Real>;
  if (const auto whole = is_integer(given) ? load_whole(bytes, given) : std::nullopt) {
    std::uint64_t odd = whole->magnitude;
    while (odd != 0 && odd % 2 == 0) odd /= 2;
    if (odd >> Limits::digits != 0) return std::nullopt;
    const auto magnitude = static_cast<Real>(whole->magnitude);
    return bytes_of(whole->negative ? -magnitude : magnitude);
  }
  const long double value = load_real(bytes, given);
  if (std::isfinite(value) &&
      (std::abs(value) > Limits::max() || static_cast<Real>(value) != value))
    return std::nullopt;
  return bytes_of(static_cast<Real>(value));
}

std::string number_text(const void* bytes, ValueType type) {
  if (const auto whole = is_integer(type) ? load_whole(bytes, type) : std::nullopt)
    return (whole->negative ? "-" : "") + std::to_string(whole->magnitude);
  const auto value = static_cast<double>(load_real(bytes, type));
  // With as few digits as name it.
  for (int digits = 6;; ++digits) {
    std::stringstream text;
    text.imbue(std::locale::classic());
    text.precision(digits);
    text << value;
    double read = 0;
    text >> read;
    if (digits == (type.size == sizeof(float) ? 9 : 17) || read == value) return text.str();
  }
}

}  // namespace

ValueType value_type_of(const opencl::NumberType& type) {
  const bool is_signed = type.kind == opencl::NumberType::Kind::signed_integer;
  return {type.is_floating() ? ValueType::Kind::real
          : is_signed        ? ValueType::Kind::signed_integer
                             : ValueType::Kind::unsigned_integer,
          type.scalar_bytes};
}

bool is_integer(ValueType type) {
  return type.kind == ValueType::Kind::signed_integer ||
         type.kind == ValueType::Kind::unsigned_integer;
}

bool is_number(ValueType type) {
  if (is_integer(type)) return type.size <= 8;
  return type.kind == ValueType::Kind::real && type.size >= sizeof(float) &&
         type.size <= sizeof(long double);
}

std::string name_of_type(ValueType type) {
  for (const opencl::NumberType& known : opencl::scalar_types) {
    if (value_type_of(known).kind == type.kind && known.scalar_bytes == type.size)
      return std::string(known.scalar);
  }
  return "a type of " + counted(type.size, "byte");
}

std::uint64_t widen_integer(const void* bytes, ValueType type) {
  const std::uint64_t bits = type.size == 1   ? load_as<std::uint8_t>(bytes)
                             : type.size == 2 ? load_as<std::uint16_t>(bytes)
                             : type.size == 4 ? load_as<std::uint32_t>(bytes)
                                              : load_as<std::uint64_t>(bytes);
  const std::uint64_t sign = std::uint64_t{1} << (8 * type.size - 1);
  return type.kind == ValueType::Kind::signed_integer ? (bits ^ sign) - sign : bits;
}

std::string narrow_integer(std::uint64_t bits, std::size_t size) {
  return size == 1   ? bytes_of(static_cast<std::uint8_t>(bits))
         : size == 2 ? bytes_of(static_cast<std::uint16_t>(bits))
         : size == 4 ? bytes_of(static_cast<std::uint32_t>(bits))
                     : bytes_of(bits);
}

std::optional<std::string> convert_exactly(const void* bytes, ValueType given, ValueType wanted) {
  if (!is_integer(wanted))
    return wanted.size == sizeof(float) ? to_real<float>(bytes, given)
                                        : to_real<double>(bytes, given);
  const std::optional<WholeNumber> whole = load_whole(bytes, given);
  if (!whole || whole->magnitude > greatest_magnitude(wanted, whole->negative)) return std::nullopt;
  return narrow_integer(whole->negative ? 0 - whole->magnitude : whole->magnitude, wanted.size);
}

std::string explain_inexact(const void* bytes, ValueType given, ValueType wanted) {
  const std::string value = number_text(bytes, given);
  const std::string type = name_of_type(wanted);
  const std::string remedy = "; if that is meant, cast it to cl_" + type;
  if (!is_integer(wanted))
    return value + " would be rounded, since no " + type + " has that value" + remedy;
  const std::uint64_t lowest = greatest_magnitude(wanted, true);
  return value + " does not fit: " + type + " holds the whole numbers from " + (lowest ? "-" : "") +
         std::to_string(lowest) + " to " + std::to_string(greatest_magnitude(wanted, false)) +
         remedy;
}

}  // namespace clwhy::detail
