#include "os/shell.hpp"

namespace clwhy::os {

// The inverse of split_command_line.
std::string quoted_for_shell(std::string_view word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"&|<>^") == std::string::npos)
    return std::string(word);
  std::string quoted = "\"";
  size_t slashes = 0;
  for (const char letter : word) {
    if (letter == '"') quoted.append(slashes + 1, '\\');
    slashes = letter == '\\' ? slashes + 1 : 0;
    quoted += letter;
  }
  return quoted.append(slashes, '\\') + '"';
}

}  // namespace clwhy::os
