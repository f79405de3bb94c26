// Finishes traces whose collector was killed, from the pools that they left behind.
#pragma once

#include <string>

namespace clwhy::collect {

enum class Recovery {
  no_pool,         // the trace is finished, was made elsewhere, or is no trace
  being_recorded,  // its collector lives
  program_lives,   // it has all records so far, and the pool stays for those to come
  recovered,
};

const char* describe(Recovery outcome);

// Quick when there is nothing to do. Throws if there is a pool but the trace cannot be written.
Recovery recover(const std::string& trace_path);

// Recovers the traces of this user's abandoned pools, and removes pools whose traces are gone.
void sweep_abandoned_pools();

// Whether the trace is still being written. It changes nothing.
bool is_being_recorded(const std::string& trace_path);

}  // namespace clwhy::collect
