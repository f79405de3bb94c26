// Whether a variant's output is the recorded launch's.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tune/subject.hpp"

namespace clwhy::replay::tune {

// How the two differ, if they do. Floats may be apart by `tolerance` times the larger of the
// expected value and the mean magnitude in the buffer; all else must be equal to the bit.
std::optional<std::string> difference(const Store& store, std::string_view expected,
                                      std::string_view found, double tolerance);

}  // namespace clwhy::replay::tune
