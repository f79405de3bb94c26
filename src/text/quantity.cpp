#include "text/quantity.hpp"

#include <algorithm>

namespace clwhy::text {
namespace {

struct Unit {
  Dimension dimension;
  double worth;
  std::string_view names;
};

constexpr Unit all_units[] = {
    {Dimension::nanoseconds, 1, "ns nsec nanosecond nanoseconds "},
    {Dimension::nanoseconds, 1e3, "us \u00B5s \u03BCs usec microsecond microseconds "},
    {Dimension::nanoseconds, 1e6, "ms msec millisecond milliseconds "},
    {Dimension::nanoseconds, 1e9, "s sec secs second seconds "},
    {Dimension::nanoseconds, 60e9, "m min mins minute minutes "},
    {Dimension::nanoseconds, 3600e9, "h hr hour hours "},
    {Dimension::bytes, 1, " b byte bytes "},
    {Dimension::bytes, 0x1p10, "k kb kib "},
    {Dimension::bytes, 0x1p20, "m mb mib "},
    {Dimension::bytes, 0x1p30, "g gb gib "},
    {Dimension::number, 1, " "},
    {Dimension::number, 1e3, "k "},
    {Dimension::number, 1e6, "m "},
    {Dimension::number, 1e9, "g "},
    {Dimension::number, 1e12, "t "},
    {Dimension::fraction, 0.01, " % percent "}};

bool skip(std::string_view& text, std::string_view front) {
  const bool is_there = text.rfind(front, 0) == 0;
  if (is_there) text.remove_prefix(front.size());
  return is_there;
}

// Word processors put a no-break space, wide or narrow, before a unit.
std::string_view without_blanks(std::string_view text) {
  while (skip(text, " ") || skip(text, "\t") || skip(text, "\u00A0") || skip(text, "\u202F") ||
         skip(text, "\uFEFF"))
    continue;
  return {text.data(), text.find_last_not_of(" \t\r\n") + 1};
}

// Appends them to `number`, and says how many there were.
int take_digits(std::string_view& text, double& number) {
  int count = 0;
  for (; !text.empty() && text[0] >= '0' && text[0] <= '9'; text.remove_prefix(1), count++)
    number = number * 10 + (text[0] - '0');
  return count;
}

int take_exponent(std::string_view& text) {
  std::string_view rest = text;
  if (!skip(rest, "e") && !skip(rest, "E")) return 0;
  const bool is_negative = !skip(rest, "+") && skip(rest, "-");
  double size = 0;
  if (take_digits(rest, size)) text = rest;
  return static_cast<int>(std::min(size, 300.0)) * (is_negative ? -1 : 1);
}

}  // namespace

bool is_one_of(std::string_view typed, std::string_view words) {
  typed = without_blanks(typed);
  const auto same = [](char a, char b) { return (a >= 'A' && a <= 'Z' ? a + 32 : a) == b; };
  for (size_t size; (size = words.find(' ')) != words.npos; words.remove_prefix(size + 1))
    if (size == typed.size() && std::equal(typed.begin(), typed.end(), words.begin(), same))
      return true;
  return false;
}

Quantity read_quantity(std::string_view typed, Dimension dimension, std::string_view usual_unit) {
  using Problem = Quantity::Problem;
  std::string_view rest = without_blanks(typed);
  double digits = 0, scale = 1;
  const int whole = take_digits(rest, digits);
  const int decimals = skip(rest, ".") ? take_digits(rest, digits) : 0;
  if (!whole && !decimals) return {0, Problem::no_number};
  if (rest.starts_with(',')) return {0, Problem::comma};
  const int exponent = take_exponent(rest) - decimals;
  for (int left = std::max(exponent, -exponent); left; left--) scale *= 10;
  if (rest.empty()) rest = usual_unit;
  for (const Unit& unit : all_units) {
    if (unit.dimension != dimension || !is_one_of(rest, unit.names)) continue;
    const double value = exponent < 0 ? digits * unit.worth / scale : digits * unit.worth * scale;
    return value <= 1e18 ? Quantity{value} : Quantity{0, Problem::too_large};
  }
  if (!rest.empty()) return {0, Problem::unknown_unit};
  return {0, digits == 0 ? Problem::none : Problem::no_unit};
}

}  // namespace clwhy::text
