// A fixed-point factor. Floating-point arithmetic would raise the program's FE_INEXACT, which it
// may test or trap.
#pragma once

#include <bit>
#include <cstdint>

namespace clwhy::recorder {

struct Ratio {
  static constexpr int fraction_bits = 24;
  uint64_t scaled;

  // For a value between 2^-20 and 2^12.
  static constexpr Ratio from_bits_of(double value) {
    constexpr int mantissa_bits = 52, exponent_bias = 1023;
    constexpr uint64_t one = uint64_t{1} << mantissa_bits;
    const auto bits = std::bit_cast<uint64_t>(value);
    const int exponent = static_cast<int>(bits >> mantissa_bits) - exponent_bias;
    return {(one | bits % one) >> (mantissa_bits - fraction_bits - exponent)};
  }

  constexpr Ratio inverse() const { return {(uint64_t{1} << 2 * fraction_bits) / scaled}; }

  constexpr uint64_t times(uint64_t count) const {
    constexpr uint64_t unit = uint64_t{1} << fraction_bits;
    return count / unit * scaled + count % unit * scaled / unit;
  }
};

static_assert(Ratio::from_bits_of(0.375).times(8'000'000'000'000) == 3'000'000'000'000);
static_assert(Ratio::from_bits_of(1).inverse().times(UINT64_MAX) == UINT64_MAX);

}  // namespace clwhy::recorder
