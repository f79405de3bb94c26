// What this machine is and has. Needs libc alone.
#pragma once

#include <cstddef>
#include <cstdint>

namespace clwhy::os {

// A text is empty where it is not known.
struct Machine {
  char host[72], processor[128], board[128], system[128], kernel[208], c_library[32];
  uint64_t memory;
};
Machine this_machine();

size_t usable_cores();

// What this process can still take: the least that the machine, its control groups and its resource
// limits allow.
uint64_t available_memory();

}  // namespace clwhy::os
