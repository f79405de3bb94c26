// Keeps passwords and tokens out of traces, which are made to be sent to strangers. The first two
// functions need libc alone.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clwhy::text {

// Whether NAME or NAME=VALUE is a known setting of an OpenCL loader, driver or library. No other
// variable may be kept.
bool is_known_variable(std::string_view entry);

// Replaces secrets by stars, and gives the new size, which is no larger. The text is a command line
// with NULs between its words, or any other text. Secrets are the values of options, variables,
// headers and query parameters with names like `token`; credentials in URLs; and words that begin
// as the tokens of well-known services do. Masking twice changes nothing more.
size_t mask_secrets(std::span<char> text);

// In words.cpp.
std::string masked(std::string text);
std::vector<std::string> masked(const std::vector<std::string>& command);

}  // namespace clwhy::text
