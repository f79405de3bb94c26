#include "text/units.hpp"

#include <fmt/core.h>

#include <cmath>

namespace clwhy::text {
namespace {

std::string three_digits(double value) {
  const double size = std::abs(value);
  return fmt::format("{:.{}f}", value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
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

std::string moment(std::chrono::nanoseconds since_start) {
  char digits[40];
  snprintf(digits, sizeof digits, "%.6f", std::chrono::duration<double>(since_start).count());
  std::string text = digits;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text + "s";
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

}  // namespace clwhy::text
