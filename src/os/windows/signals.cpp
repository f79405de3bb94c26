#include "os/signals.hpp"

#include <cstdlib>

#include "os/windows/win32.hpp"

namespace clwhy::os {

static const WindowsEnding* ending_for(int signal) {
  for (const WindowsEnding& ending : windows_endings)
    if (ending.signal == signal) return &ending;
  return nullptr;
}

std::string signal_name(int signal) {
  const WindowsEnding* ending = ending_for(signal);
  return ending ? std::string(ending->meaning) : "signal " + std::to_string(signal);
}

void survive_failed_writes() {}  // on Windows they only fail

void die_of(int signal) {
  const WindowsEnding* ending = ending_for(signal);
  TerminateProcess(GetCurrentProcess(), ending ? ending->status : 128 + signal);
  std::_Exit(128 + signal);
}

void kill_self() { die_of(9); }

}  // namespace clwhy::os
