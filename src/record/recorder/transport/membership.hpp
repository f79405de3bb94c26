// This process's place in the trace. All the rest of the transport stands on this.
#pragma once

#include <atomic>
#include <cstdint>

#include "record/drain/pool.hpp"

#pragma GCC visibility push(hidden)

namespace clwhy::recorder {

struct Membership {
  // A launcher's pool is mapped as the recorder loads. Later, the program may have cleared its
  // environment or given up the right to open the pool.
  drain::Pool pool;
  bool has_launcher = false;
  uint32_t owner = 0;  // a chunk's state, less its phase
  uint32_t pid = 0;
  std::atomic<bool> abandoned{};  // the collector is gone; from then on no chunk is opened
};
extern constinit Membership membership;

// Where a parent cannot add to a child's environment unseen, this is set only while the recorder
// loads.
inline constexpr char parents_pool_variable[] = "CLWHY_PARENTS_POOL";

// Maps the pool that the environment names, if it does. Only the first call does anything.
void find_launcher();

}  // namespace clwhy::recorder

#pragma GCC visibility pop
