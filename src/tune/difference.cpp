#include "tune/difference.hpp"

#include <fmt/core.h>

#include "experiment/engine/deviation.hpp"

namespace clwhy::tune {

std::optional<std::string> difference(const experiment::Store& store, std::string_view expected,
                                      std::string_view found, double tolerance) {
  if (expected == found) return std::nullopt;
  const std::string differs = "output differs in " + store.name;
  if (!store.float_bytes) return differs;
  const size_t rest = expected.size() / store.float_bytes * store.float_bytes;
  if (expected.substr(rest) != found.substr(rest)) return differs;
  const experiment::Deviation deviation = experiment::deviation_between(
      {experiment::Element::Kind::real, store.float_bytes}, expected, found);
  if (tolerance > 0 && deviation.largest <= tolerance) return std::nullopt;
  if (!deviation.within_rounding()) return differs;
  return fmt::format("{}, by {:.1e} at most (see --tolerance)", differs, deviation.largest);
}

}  // namespace clwhy::tune
