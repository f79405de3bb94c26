#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string>

#include "os/terminal.hpp"

namespace clwhy::os {
namespace {

// The other screen, without a cursor, and without wrapping.
constexpr std::string_view enter_screen = "\033[?1049h\033[?25l\033[?7l",
                           leave_screen = "\033[?7h\033[?25h\033[?1049l";
constexpr int signals_that_end[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

termios modes_before;
bool has_keyboard = false;

void restore_terminal() {
  if (has_keyboard) tcsetattr(STDIN_FILENO, TCSANOW, &modes_before);
  [[maybe_unused]] const ssize_t written =
      write(STDOUT_FILENO, leave_screen.data(), leave_screen.size());
}

void restore_and_end(int number) {
  restore_terminal();
  signal(number, SIG_DFL);
  raise(number);
}

size_t rows_of_screen() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_row : 0;
}

}  // namespace

FullScreen::FullScreen() {
  has_keyboard = tcgetattr(STDIN_FILENO, &modes_before) == 0;
  for (const int number : signals_that_end) signal(number, restore_and_end);
  signal(SIGWINCH, [](int) {});
  termios modes = modes_before;
  modes.c_lflag &= ~(ICANON | ECHO);
  modes.c_cc[VSUSP] = _POSIX_VDISABLE;
  if (has_keyboard) tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  fputs(enter_screen.data(), stdout);
}

FullScreen::~FullScreen() {
  fflush(stdout);
  restore_terminal();
  for (const int number : signals_that_end) signal(number, SIG_DFL);
}

void FullScreen::show(std::string_view lines) const {
  const size_t rows = rows_of_screen();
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

char FullScreen::wait_for_key(std::chrono::nanoseconds time) const {
  pollfd keys{STDIN_FILENO, POLLIN, 0};
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(time).count();
  char key = 0;
  if (poll(&keys, has_keyboard, static_cast<int>(std::clamp<int64_t>(milliseconds, 0, 60'000))) >
          0 &&
      read(STDIN_FILENO, &key, 1) != 1)
    has_keyboard = false;
  return key;
}

}  // namespace clwhy::os
