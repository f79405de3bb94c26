// A thread that reads stamps while the program's own threads are stuck or busy elsewhere, so that
// a hang can be explained and a crash loses little. It also reads the last ones at exit.
#pragma once

#include <cstdint>

namespace clwhy::recorder {

inline constexpr uint64_t longest_exit_wait_ns = 1'000'000'000;

// The thread's work. `is_over` first rests for up to the time that it is given.
void watch_until(bool (*is_over)(uint64_t rest_ns));

// Each system has its own way to start and end the thread.
void start_watcher();

// Has it read what has ended, and keeps it out of the driver from then on.
void stop_watcher();

void reset_watcher_after_fork();

}  // namespace clwhy::recorder
