#include "experiment/engine/deviation.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>

namespace clwhy::experiment {
namespace {

template <class T>
T element_at(std::string_view bytes, size_t index) {
  T value;
  std::memcpy(&value, bytes.data() + index * sizeof value, sizeof value);
  return value;
}

template <class T>
double error_between(T wanted, T got, double typical) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<double>(static_cast<uint64_t>(std::max(wanted, got)) -
                               static_cast<uint64_t>(std::min(wanted, got)));
  } else {
    if (wanted == got || (std::isnan(wanted) && std::isnan(got))) return 0;
    if (!std::isfinite(wanted) || !std::isfinite(got)) return INFINITY;
    return std::abs(double{got} - wanted) / std::max<double>(std::abs(wanted), typical);
  }
}

template <class T>
Deviation deviation_as(Element element, std::string_view expected, std::string_view found) {
  Deviation deviation{element, expected.size() / sizeof(T)};
  // A sum that cancels to nearly nothing has a huge relative error of its own.
  double typical = 0;
  for (size_t i = 0; element.is_real() && i < deviation.compared; i++)
    if (const double value = element_at<T>(expected, i); std::isfinite(value))
      typical += std::abs(value) / deviation.compared;
  for (size_t i = 0; i < deviation.compared; i++) {
    if (!std::memcmp(&expected[i * sizeof(T)], &found[i * sizeof(T)], sizeof(T))) continue;
    const T wanted = element_at<T>(expected, i), got = element_at<T>(found, i);
    const double error = error_between(wanted, got, typical);
    if (!deviation.differing || (deviation.within_rounding() && error > deviation.rounding()))
      deviation.first = {i * sizeof(T), static_cast<double>(wanted), static_cast<double>(got)};
    if (deviation.differing++ && error <= deviation.largest) continue;
    deviation.largest = error;
    deviation.at = i * sizeof(T);
    deviation.expected = wanted;
    deviation.found = got;
  }
  return deviation;
}

template <class Unsigned>
Deviation deviation_as_integers(Element element, std::string_view expected,
                                std::string_view found) {
  return element.kind == Element::Kind::signed_integer
             ? deviation_as<std::make_signed_t<Unsigned>>(element, expected, found)
             : deviation_as<Unsigned>(element, expected, found);
}

}  // namespace

Deviation deviation_between(Element element, std::string_view expected, std::string_view found) {
  if (element.is_real())
    return element.bytes == 4 ? deviation_as<float>(element, expected, found)
                              : deviation_as<double>(element, expected, found);
  switch (element.bytes) {
    case 1: return deviation_as_integers<uint8_t>(element, expected, found);
    case 2: return deviation_as_integers<uint16_t>(element, expected, found);
    case 4: return deviation_as_integers<uint32_t>(element, expected, found);
    default: return deviation_as_integers<uint64_t>(element, expected, found);
  }
}

}  // namespace clwhy::experiment
