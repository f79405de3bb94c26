// Signals, as far as they end processes.
#pragma once

#include <string>

namespace clwhy::os {

std::string signal_name(int signal);  // "Segmentation fault"

// From now on, a closed pipe or a limit on file sizes fails the write, and does not end us.
void survive_failed_writes();

// Ends this process by the signal, and leaves no core file.
[[noreturn]] void die_of(int signal);
[[noreturn]] void kill_self();  // at once, whatever other threads are doing

}  // namespace clwhy::os
