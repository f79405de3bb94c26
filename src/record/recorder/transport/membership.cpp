#include "record/recorder/transport/membership.hpp"

#include <cstdlib>

namespace clwhy::recorder {

constinit Membership membership;

void find_launcher() {
  static constinit std::atomic<bool> has_looked{false};
  const char* path = has_looked.exchange(true) ? nullptr : getenv(trace::pool_variable);
  if (!path) return;
  membership.has_launcher = true;
  membership.pool.open(path, getenv(drain::key_variable)).lock_byte(0, os::File::Lock::shared);
}

}  // namespace clwhy::recorder
