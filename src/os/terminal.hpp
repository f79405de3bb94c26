// The standard streams, and the terminal behind them.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <string_view>

namespace clwhy::os {

bool is_terminal(FILE* stream);
size_t terminal_columns(FILE* stream);  // 0 if it is not known
size_t terminal_rows(FILE* stream);

// While one is `ours`, the terminal takes UTF-8 and colours; otherwise it is as we found it.
// Windows keeps such settings for a console, which we share with the program.
class TerminalUse {
 public:
  enum Whose { ours, programs };
  explicit TerminalUse(Whose whose) : before_(change_to(whose)) {}
  TerminalUse(const TerminalUse&) = delete;
  ~TerminalUse() { change_to(before_); }

 private:
  static Whose change_to(Whose whose);
  Whose before_;
};

// While it exists, stdout shows a screen of its own and keys are not echoed. The terminal is also
// restored if a signal ends the process.
class FullScreen {
 public:
  // The other screen, without a cursor, and without wrapping.
  static constexpr std::string_view enter = "\033[?1049h\033[?25l\033[?7l",
                                    leave = "\033[?7h\033[?25h\033[?1049l";

  FullScreen();
  FullScreen(const FullScreen&) = delete;
  ~FullScreen();

  void show(std::string_view lines) const;  // as many as fit
  // 0 if the time passes first, or the terminal changes its size.
  char wait_for_key(std::chrono::nanoseconds time) const;
};

// From now on, all that this process and its libraries write to `stream` goes to `file`.
void redirect(FILE* stream, FILE* file);
void discard_output();  // stdout and stderr

}  // namespace clwhy::os
