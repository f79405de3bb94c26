#include "record/drain/settings.hpp"

#include <strings.h>

#include <cstring>
#include <initializer_list>

namespace clwhy::drain {
namespace {

struct Unit {
  const char* spellings;  // each followed by a space
  double worth;
};

constexpr char blanks[] = " \t\r\n";

bool is_one_of(const char* text, const char* spellings) {
  text += strspn(text, blanks);
  const size_t size = strcspn(text, blanks);
  if (text[size + strspn(text + size, blanks)]) return false;
  for (const char* word = spellings; *word; word = strchr(word, ' ') + 1)
    if (strncasecmp(word, text, size) == 0 && word[size] == ' ') return true;
  return false;
}

// Not strtod, which follows the locale of the recorded program.
std::optional<uint64_t> parse_quantity(const char* text, std::initializer_list<Unit> units) {
  double value = 0, divisor = 0;
  int digits = 0;
  for (text += strspn(text, blanks);; text++) {
    if (*text == '.' && divisor == 0) {
      divisor = 1;
      continue;
    }
    if (*text < '0' || *text > '9') break;
    value = value * 10 + (*text - '0');
    divisor *= 10;
    digits++;
  }
  for (const Unit& unit : units) {
    const double total = value * unit.worth / (divisor == 0 ? 1 : divisor);
    if (digits && is_one_of(text, unit.spellings) && total < 1e18)
      return static_cast<uint64_t>(total);
  }
  return std::nullopt;
}

}  // namespace

std::optional<uint64_t> parse_duration_ns(const char* text) {
  return parse_quantity(text, {{"ns ", 1},
                               {"us \u00B5s \u03BCs ", 1e3},
                               {"ms msec ", 1e6},
                               {" s sec secs second seconds ", 1e9},
                               {"m min mins minute minutes ", 60e9},
                               {"h hour hours ", 3600e9}});
}

std::optional<uint64_t> parse_bytes(const char* text) {
  return parse_quantity(
      text,
      {{" b bytes ", 1}, {"k kb kib ", 1 << 10}, {"m mb mib ", 1 << 20}, {"g gb gib ", 1 << 30}});
}

std::optional<trace::process::Timing> parse_timing(const char* text) {
  if (is_one_of(text, "auto ")) return trace::process::Timing::automatic;
  if (is_one_of(text, "all ")) return trace::process::Timing::all;
  if (is_one_of(text, "off ")) return trace::process::Timing::off;
  return std::nullopt;
}

}  // namespace clwhy::drain
