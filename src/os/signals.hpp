// Signals, as far as they end processes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace clwhy::os {

// Signals go by Linux's numbers on every system, as they do in a trace.
inline constexpr int abort_signal = 6;
constexpr bool is_crash(int signal) { return (signal >= 4 && signal <= 8) || signal == 11; }
std::string signal_abbreviation(int signal);  // "SIGSEGV", or "signal 40"

// Windows ends a process with a status instead. The first for each signal is the usual one.
struct WindowsEnding {
  uint32_t status;
  int signal;  // the nearest
  std::string_view meaning;
};
inline constexpr WindowsEnding windows_endings[] = {
    {0xC000'013A, 2, "Ctrl-C"},
    {0xC000'001D, 4, "an illegal instruction"},
    {0xC000'0096, 4, "a privileged instruction"},
    {0x8000'0003, 5, "a breakpoint"},
    {0xC000'0409, 6, "an abort, or a failed security check"},
    {0xC000'0374, 6, "a corrupted heap"},
    {0xE06D'7363, 6, "an uncaught C++ exception"},
    {0xC000'0006, 7, "a page that could not be read"},
    {0x8000'0002, 7, "a misaligned access"},
    {0xC000'0094, 8, "a division by zero"},
    {0xC000'0095, 8, "an integer overflow"},
    {0xC000'0005, 11, "an access violation"},
    {0xC000'00FD, 11, "a stack overflow"}};
const WindowsEnding* find_windows_ending(uint32_t status);  // or null
std::string status_text(uint32_t status);                   // "3", but "0xC0000135"

std::string signal_name(int signal);  // "Segmentation fault"

// From now on, a closed pipe or a limit on file sizes fails the write, and does not end us.
void survive_failed_writes();

// Ends this process by the signal, and leaves no core file.
[[noreturn]] void die_of(int signal);
[[noreturn]] void kill_self();  // at once, whatever other threads are doing

}  // namespace clwhy::os
