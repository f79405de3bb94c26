// A trace holds bytes, while protobuf, SQLite's clients and spreadsheets refuse all but UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace clwhy::report {

inline bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const unsigned char c : text) bits |= c;
  return bits < 0x80;
}

// Bytes that are not UTF-8 become U+FFFD, just as in the JSON report.
std::string valid_utf8(std::string_view text);

}  // namespace clwhy::report
