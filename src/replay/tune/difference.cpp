#include "replay/tune/difference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace clwhy::replay::tune {
namespace {

template <class Float>
double largest_error(std::string_view expected, std::string_view found) {
  const size_t count = expected.size() / sizeof(Float);
  if (expected.substr(count * sizeof(Float)) != found.substr(count * sizeof(Float)))
    return INFINITY;
  const auto at = [](std::string_view bytes, size_t i) {
    Float value;
    std::memcpy(&value, bytes.data() + i * sizeof value, sizeof value);
    return static_cast<double>(value);
  };
  // A sum that cancels to nearly nothing has a huge relative error of its own.
  double typical = 0, largest = 0;
  for (size_t i = 0; i < count; i++)
    if (std::isfinite(at(expected, i))) typical += std::abs(at(expected, i)) / count;
  for (size_t i = 0; i < count; i++) {
    const double wanted = at(expected, i), got = at(found, i);
    if (wanted == got || (std::isnan(wanted) && std::isnan(got))) continue;
    if (!std::isfinite(wanted) || !std::isfinite(got)) return INFINITY;
    largest = std::max(largest, std::abs(got - wanted) / std::max(std::abs(wanted), typical));
  }
  return largest;
}

}  // namespace

std::optional<std::string> difference(const Store& store, std::string_view expected,
                                      std::string_view found, double tolerance) {
  if (expected == found) return std::nullopt;
  const double error = store.float_bytes == 4   ? largest_error<float>(expected, found)
                       : store.float_bytes == 8 ? largest_error<double>(expected, found)
                                                : INFINITY;
  if (tolerance > 0 && error <= tolerance) return std::nullopt;
  constexpr double most_rounding = 1e-3;
  if (error > most_rounding) return fmt::format("output differs in {}", store.name);
  return fmt::format("output differs in {}, by {:.1e} at most (see --tolerance)", store.name,
                     error);
}

}  // namespace clwhy::replay::tune
