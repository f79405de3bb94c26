// How far apart two arrays of numbers are.
#pragma once

#include <cstdint>
#include <string_view>

namespace clwhy::experiment {

struct Element {
  enum class Kind : uint8_t { unsigned_integer, signed_integer, real };
  Kind kind{};
  unsigned bytes = 1;  // 1, 2, 4 or 8; 4 or 8 for a real

  bool is_real() const { return kind == Kind::real; }
};

struct Deviation {
  Element element;
  uint64_t compared = 0, differing = 0;
  // For reals, a share of the expected value, or of the array's mean magnitude if that is larger.
  double largest = 0;
  uint64_t at = 0;  // the byte at which it is largest
  double expected = 0, found = 0;
  struct {
    uint64_t at = 0;
    double expected = 0, found = 0;
  } first;  // that rounding does not explain, or else that differs at all

  double rounding() const { return element.is_real() ? 1e-3 : 1; }
  bool within_rounding() const { return largest <= rounding(); }
};

// The two are equally long. Bytes after the last whole element are ignored.
Deviation deviation_between(Element element, std::string_view expected, std::string_view found);

}  // namespace clwhy::experiment
