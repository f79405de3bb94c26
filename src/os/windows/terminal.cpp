#include "os/terminal.hpp"

#include <conio.h>
#include <io.h>

#include <algorithm>
#include <atomic>

#include "os/windows/win32.hpp"

namespace clwhy::os {
namespace {

HANDLE console_of(FILE* stream) {
  return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream)));
}

SMALL_RECT window_of(FILE* stream) {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  return GetConsoleScreenBufferInfo(console_of(stream), &screen) ? screen.srWindow
                                                                 : SMALL_RECT{0, 0, -1, -1};
}

DWORD mode_of(FILE* stream) {
  DWORD mode = 0;
  GetConsoleMode(console_of(stream), &mode);
  return mode;
}

void set_console(bool is_ours) {
  static const UINT code_page = GetConsoleOutputCP();
  static const DWORD modes[] = {mode_of(stdout), mode_of(stderr)};
  const DWORD added = is_ours ? ENABLE_VIRTUAL_TERMINAL_PROCESSING : 0;
  SetConsoleOutputCP(is_ours ? CP_UTF8 : code_page);
  if (is_terminal(stdout)) SetConsoleMode(console_of(stdout), modes[0] | added);
  if (is_terminal(stderr)) SetConsoleMode(console_of(stderr), modes[1] | added);
}

BOOL WINAPI leave_full_screen(DWORD /*event*/) {
  fputs(FullScreen::leave.data(), stdout);
  fflush(stdout);
  set_console(false);
  return FALSE;
}

}  // namespace

// isatty would take NUL for one.
bool is_terminal(FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(console_of(stream), &mode);
}

size_t terminal_columns(FILE* stream) {
  const SMALL_RECT window = window_of(stream);
  return window.Right - window.Left + 1;
}

size_t terminal_rows(FILE* stream) {
  const SMALL_RECT window = window_of(stream);
  return window.Bottom - window.Top + 1;
}

TerminalUse::Whose TerminalUse::change_to(Whose whose) {
  static std::atomic<Whose> current = programs;
  fflush(stdout);
  set_console(whose == ours);
  return current.exchange(whose);
}

FullScreen::FullScreen() {
  SetConsoleCtrlHandler(leave_full_screen, TRUE);
  fputs(enter.data(), stdout);
}

FullScreen::~FullScreen() {
  SetConsoleCtrlHandler(leave_full_screen, FALSE);
  fputs(leave.data(), stdout);
}

char FullScreen::wait_for_key(std::chrono::nanoseconds time) const {
  constexpr DWORD step_ms = 20;
  for (const auto end = std::chrono::steady_clock::now() + time; !_kbhit(); Sleep(step_ms))
    if (std::chrono::steady_clock::now() >= end) return 0;
  return static_cast<char>(_getch());
}

}  // namespace clwhy::os
