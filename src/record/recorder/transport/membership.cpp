#include "record/recorder/transport/membership.hpp"

#include "os/process.hpp"

namespace clwhy::recorder {

constinit Membership membership;

void find_launcher() {
  static constinit std::atomic<bool> has_looked{false};
  if (has_looked.exchange(true)) return;
  const char* path = os::variable(trace::pool_variable);
  if (!path) path = os::variable(parents_pool_variable);
  if (!path) return;
  membership.has_launcher = true;
  membership.pool.open(path, os::variable(drain::key_variable))
      .lock_byte(0, os::File::Lock::shared);
}

}  // namespace clwhy::recorder
