// A trace holds bytes, while protobuf, SQLite's clients and spreadsheets refuse all but UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace clwhy::report {

bool is_ascii(std::string_view text);
// Bytes that are not UTF-8 become U+FFFD, just as in the JSON report.
std::string valid_utf8(std::string_view text);

}  // namespace clwhy::report
