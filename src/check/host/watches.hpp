// Shares each thread's few watchpoints among the claims that it made. The caller holds one lock.
#pragma once

#include "check/host/region.hpp"

namespace clwhy::check::host {

struct WatchRequest {
  uint64_t serial = 0;
  Region region;
  bool loads_too = false;  // otherwise only a store of another value is a hit
  bool is_minor = false;   // it gives way to others
};

// Watches the first, the middle, the last and one other word in the calling thread, as far as other
// claims leave room. False if the thread cannot be watched.
bool watch(const WatchRequest& request);
void stop_watching(uint64_t serial);
bool is_watched(uint64_t serial);

// Call it before the driver runs. If the program has taken the signal since, it stops this thread's
// watches, so that the program gets none of the driver's hits, and returns false.
bool confirm_watches();

struct Hit {
  uint64_t serial, address;
  uint32_t site;
  bool may_be_overread;
};
// The program's own accesses since the last call, in order.
std::vector<Hit> take_hits();

// The watchpoints are the parent's, and must not be changed.
void forget_watches_after_fork();
// `on_exit` takes the lock and calls close_watches().
void on_exit_of_watched_thread(void (*on_exit)(void*));
void close_watches();

}  // namespace clwhy::check::host
