// Sets a compiler's messages beside the source lines that they name.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clwhy::diagnose::wrong {

struct BuildError {
  std::string file;
  uint32_t line = 0, column = 0;  // from 1; 0 if the log does not say
  std::string message;
  std::string source_line;  // empty if the error is not in `source`
};

// Reads the formats of Clang-based compilers, EDG-based ones and Vivante's.
std::vector<BuildError> read_build_errors(std::string_view log, std::string_view source);

// The header that the error says was not found; empty for any other error.
std::string missing_header(const BuildError& error);

// The message, then the source line with a caret under the column. Every line is indented.
std::string show_build_error(const BuildError& error);

}  // namespace clwhy::diagnose::wrong
