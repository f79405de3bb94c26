// Time. Needs libc alone.
#pragma once

#include <cstdint>

namespace clwhy::os {

uint64_t monotonic_ns();       // the same in every process
void sleep_ns(uint64_t span);  // a signal may cut it short

// Whether the processor's cycle counter runs steadily, and agrees between cores.
bool cycle_counter_is_trusted();

}  // namespace clwhy::os
