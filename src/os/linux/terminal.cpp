#include "os/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "os/file.hpp"

namespace clwhy::os {

bool is_terminal(FILE* stream) { return isatty(fileno(stream)); }

size_t terminal_columns(FILE* stream) {
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

size_t terminal_rows(FILE* stream) {
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_row : 0;
}

TerminalUse::Whose TerminalUse::change_to(Whose whose) { return whose; }

void redirect(FILE* stream, FILE* file) { dup2(fileno(file), fileno(stream)); }

void discard_output() {
  const File nowhere = File::open("/dev/null", File::Mode::write);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere.descriptor(), stream);
}

}  // namespace clwhy::os
