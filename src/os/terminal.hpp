// The standard streams, and the terminal behind them.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <string_view>

namespace clwhy::os {

bool is_terminal(FILE* stream);
size_t terminal_columns(FILE* stream);  // 0 if it is not known

// While it exists, stdout shows a screen of its own and keys are not echoed. The terminal is also
// restored if a signal ends the process.
class FullScreen {
 public:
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
