// What is the same on every system.
#include "os/terminal.hpp"

#include <algorithm>
#include <string>

namespace clwhy::os {

void FullScreen::show(std::string_view lines) const {
  const size_t rows = terminal_rows(stdout);
  std::string screen = "\033[H";
  // Empty lines follow, since clearing the rest at once would take a full line's last character.
  for (size_t row = 0; rows ? row < rows : !lines.empty(); row++) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    screen.append(row ? "\n\033[2K" : "\033[2K").append(line);
  }
  fputs(screen.c_str(), stdout);
  fflush(stdout);
}

}  // namespace clwhy::os
