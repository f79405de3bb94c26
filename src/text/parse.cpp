// The half of units.hpp that reads.
#include <cmath>

#include "text/quantity.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::text {
namespace {

double value_or_throw(std::string_view typed, Dimension dimension, const std::string& example,
                      const char* units, std::string_view usual_unit = "") {
  using Problem = Quantity::Problem;
  const Quantity quantity = read_quantity(typed, dimension, usual_unit);
  const std::string it(trim(typed)), quoted = "`" + it + "`";
  switch (quantity.problem) {
    case Problem::none: return quantity.value;
    case Problem::comma:
      throw BadInput("the comma in " + quoted +
                     " could mark decimals or thousands: write it like " + example +
                     ", with a point if needed");
    case Problem::no_unit:
      throw BadInput(quoted + " needs a unit: is it " + it + "s, " + it + "ms, " + it + "us or " +
                     it + "ns?");
    case Problem::unknown_unit: throw BadInput(quoted + " has an unknown unit: use " + units);
    case Problem::too_large: throw BadInput(quoted + " is too large");
    default: throw BadInput(quoted + " is not a value like " + example);
  }
}

}  // namespace

std::chrono::nanoseconds parse_duration(std::string_view text, std::string_view usual_unit) {
  return std::chrono::nanoseconds(std::llround(value_or_throw(
      text, Dimension::nanoseconds, "18ms or 1.5s", "ns, us, ms, s, min or h", usual_unit)));
}

uint64_t parse_bytes(std::string_view text) {
  return std::llround(value_or_throw(text, Dimension::bytes, "4096 or 64MiB", "KiB, MiB or GiB"));
}

double parse_number(std::string_view text) {
  return value_or_throw(text, Dimension::number, "2000, 2e3 or 2k", "k, M, G or T");
}

double parse_percent(std::string_view text) {
  return value_or_throw(text, Dimension::fraction, "10%", "a value like 10%");
}

}  // namespace clwhy::text
