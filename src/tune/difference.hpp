// Whether a variant's output is the recorded launch's.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "experiment/launch/subject.hpp"

namespace clwhy::tune {

// How the two differ, if they do. Floats may be apart by `tolerance` times the larger of the
// expected value and the mean magnitude in the buffer; all else must be equal to the bit.
std::optional<std::string> difference(const experiment::Store& store, std::string_view expected,
                                      std::string_view found, double tolerance);

}  // namespace clwhy::tune
