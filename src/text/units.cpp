#include "text/units.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <initializer_list>
#include <optional>

#include "text/words.hpp"

namespace clwhy::text {
namespace {

std::string three_digits(double value) {
  const double size = std::abs(value);
  return fmt::format("{:.{}f}", value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

struct Quantity {
  double number;
  std::string unit;  // in lower case
};

Quantity parse_quantity(std::string_view typed, std::string_view example) {
  const std::string_view text = trim(typed);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(number) || number < 0)
    throw BadInput(fmt::format("`{}` is not a value like {}", typed, example));
  std::string_view unit = text.substr(end - text.data());
  if (unit.starts_with(','))
    throw BadInput(
        fmt::format("the comma in `{}` could mark decimals or thousands: write it like {}, with a "
                    "point if needed",
                    typed, example));
  // Word processors put a no-break space, wide or narrow, before a unit.
  for (const std::string_view space : {"\u00A0", "\u202F"})
    if (unit.starts_with(space)) unit.remove_prefix(space.size());
  return {number, lower_case(trim(unit))};
}

struct Unit {
  double factor;
  std::initializer_list<std::string_view> names;
};

std::optional<double> scaled(const Quantity& quantity, std::string_view typed,
                             std::initializer_list<Unit> units) {
  for (const Unit& unit : units)
    for (const std::string_view name : unit.names) {
      if (name != quantity.unit) continue;
      if (quantity.number * unit.factor > 4e18)
        throw BadInput(fmt::format("`{}` is too large", typed));
      return quantity.number * unit.factor;
    }
  return std::nullopt;
}

}  // namespace

std::string duration(std::chrono::nanoseconds value) {
  const auto ns = static_cast<double>(value.count());
  const double size = std::abs(ns);
  if (size < 1000) return fmt::format("{} ns", value.count());
  if (size < 999.5e3) return three_digits(ns / 1e3) + " µs";
  if (size < 999.5e6) return three_digits(ns / 1e6) + " ms";
  return three_digits(ns / 1e9) + " s";
}

std::string bytes(uint64_t value) {
  if (value < 1024) return count(value, "byte");
  auto size = static_cast<double>(value) / 1024;
  const char* prefix = "KMGTPE";
  for (; size >= 1024; size /= 1024) prefix++;
  return fmt::format(
      "{} {}iB", size == std::floor(size) ? fmt::format("{}", size) : three_digits(size), *prefix);
}

std::string count(uint64_t value) {
  std::string digits = std::to_string(value);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string count(uint64_t value, std::string_view noun) {
  std::string plural(noun);
  if (noun.ends_with('y') && !noun.ends_with("ay") && !noun.ends_with("ey"))
    plural.replace(plural.size() - 1, 1, "ies");
  else
    plural += noun.ends_with("ch") || noun.ends_with("sh") || noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}", count(value), value == 1 ? noun : plural);
}

std::string percent(double fraction) {
  const double value = fraction * 100;
  if (value > 0 && value < 0.05) return "<0.1%";
  return fmt::format("{:.{}f}%", value, value != 0 && std::abs(value) < 0.95 ? 1 : 0);
}

std::string bandwidth(uint64_t bytes, std::chrono::nanoseconds time) {
  if (time.count() <= 0) return "an unknown rate";
  const double giga = static_cast<double>(bytes) / static_cast<double>(time.count());
  return giga >= 0.9995 ? three_digits(giga) + " GB/s" : three_digits(giga * 1e3) + " MB/s";
}

std::chrono::nanoseconds parse_duration(std::string_view text) {
  const Quantity quantity = parse_quantity(text, "18ms or 1.5s");
  if (quantity.unit.empty())
    throw BadInput(
        fmt::format("`{0}` needs a unit: is it {0}s, {0}ms, {0}us or {0}ns?", trim(text)));
  const auto ns =
      scaled(quantity, text,
             {{1, {"ns", "nsec", "nanosecond", "nanoseconds"}},
              {1e3, {"us", "\u00B5s", "\u03BCs", "usec", "microsecond", "microseconds"}},
              {1e6, {"ms", "msec", "millisecond", "milliseconds"}},
              {1e9, {"s", "sec", "secs", "second", "seconds"}},
              {60e9, {"min", "minute", "minutes"}},
              {3600e9, {"h", "hour", "hours"}}});
  if (!ns)
    throw BadInput(fmt::format("`{}` has an unknown unit: use ns, us, ms, s, min or h", text));
  return std::chrono::nanoseconds(std::llround(*ns));
}

uint64_t parse_bytes(std::string_view text) {
  const auto size = scaled(parse_quantity(text, "4096 or 64MiB"), text,
                           {{1, {"", "b", "byte", "bytes"}},
                            {0x1p10, {"k", "kb", "kib"}},
                            {0x1p20, {"m", "mb", "mib"}},
                            {0x1p30, {"g", "gb", "gib"}}});
  if (!size) throw BadInput(fmt::format("`{}` has an unknown unit: use KiB, MiB or GiB", text));
  return std::llround(*size);
}

double parse_number(std::string_view text) {
  const auto number = scaled(parse_quantity(text, "2000, 2e3 or 2k"), text,
                             {{1, {""}}, {1e3, {"k"}}, {1e6, {"m"}}, {1e9, {"g"}}, {1e12, {"t"}}});
  if (!number) throw BadInput(fmt::format("`{}` has an unknown unit: use k, M, G or T", text));
  return *number;
}

double parse_percent(std::string_view text) {
  const auto fraction = scaled(parse_quantity(text, "10%"), text, {{0.01, {"", "%", "percent"}}});
  if (!fraction) throw BadInput(fmt::format("`{}` is not a value like 10%", text));
  return *fraction;
}

}  // namespace clwhy::text
