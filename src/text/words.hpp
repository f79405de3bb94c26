// Small operations on UTF-8 text.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clwhy::text {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);  // of ASCII letters
std::string capitalized(std::string text);
std::string_view base_name(std::string_view path);  // from Linux or Windows
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string join_and(const std::vector<std::string>& parts);  // "a, b and c"

// A word as it must be typed in a shell.
std::string shell_word(std::string_view word);

// Shows control characters other than newline as \x1b, so that a trace cannot drive a terminal.
std::string printable(std::string_view text);

size_t width(std::string_view text);  // in characters

// Breaks each line at spaces to fit `columns`, and puts `indent` before each. A line that starts
// with two spaces is left whole. The result ends with a newline.
std::string wrap(std::string_view text, size_t columns, std::string_view indent = "");

// The candidate that `typed` most likely means, if any is close.
std::optional<std::string> nearest(std::string_view typed,
                                   const std::vector<std::string>& candidates);

}  // namespace clwhy::text
