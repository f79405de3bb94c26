#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "os/terminal.hpp"

namespace clwhy::os {
namespace {

constexpr int signals_that_end[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

termios modes_before;
bool has_keyboard = false;

void restore_terminal() {
  if (has_keyboard) tcsetattr(STDIN_FILENO, TCSANOW, &modes_before);
  [[maybe_unused]] const ssize_t written =
      write(STDOUT_FILENO, FullScreen::leave.data(), FullScreen::leave.size());
}

void restore_and_end(int number) {
  restore_terminal();
  signal(number, SIG_DFL);
  raise(number);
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
  fputs(enter.data(), stdout);
}

FullScreen::~FullScreen() {
  fflush(stdout);
  restore_terminal();
  for (const int number : signals_that_end) signal(number, SIG_DFL);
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
