// The one reader of typed numbers with units. It needs libc alone and ignores the locale, since the
// recorder uses it too; units.hpp has the forms that throw.
#pragma once

#include <string_view>

namespace clwhy::text {

enum class Dimension { nanoseconds, bytes, number, fraction };

struct Quantity {
  enum class Problem { none, no_number, comma, no_unit, unknown_unit, too_large };
  double value = 0;
  Problem problem = Problem::none;
};

// `usual_unit` stands in for a missing one. Without it, only a time other than zero needs a unit.
Quantity read_quantity(std::string_view typed, Dimension dimension,
                       std::string_view usual_unit = "");

// Whether the text is one of these lower-case words, whatever its letter case and the blanks around
// it. Each word is followed by a space.
bool is_one_of(std::string_view typed, std::string_view words);

}  // namespace clwhy::text
