// A thread that reads stamps while the program's own threads are stuck or busy elsewhere, so that
// a hang can be explained and a crash loses little. It also reads the last ones at exit.
#pragma once

namespace clwhy::recorder {

void start_watcher();

// Has it read what has ended, and keeps it out of the driver from then on.
void stop_watcher();

void reset_watcher_after_fork();

}  // namespace clwhy::recorder
