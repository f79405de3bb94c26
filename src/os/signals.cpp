// What is the same on every system.
#include "os/signals.hpp"

#include <cstdio>

namespace clwhy::os {

std::string signal_abbreviation(int signal) {
  constexpr const char* names[] = {
      "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
      "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
      "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};
  if (signal < 1 || signal > std::ssize(names)) return "signal " + std::to_string(signal);
  return std::string("SIG") + names[signal - 1];
}

const WindowsEnding* find_windows_ending(uint32_t status) {
  for (const WindowsEnding& ending : windows_endings)
    if (ending.status == status) return &ending;
  return nullptr;
}

std::string status_text(uint32_t status) {
  char text[16];
  snprintf(text, sizeof text, status >> 31 ? "0x%08X" : "%u", status);
  return text;
}

}  // namespace clwhy::os
