#include "replay/tune/errand.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

namespace clwhy::replay::tune {

model::Duration steady_now() { return std::chrono::steady_clock::now().time_since_epoch(); }

ChildEnd run_quietly(const std::function<void()>& work, const std::function<bool()>& keep_waiting) {
  return run_in_child(
      [&] {
        const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
        dup2(nowhere, STDOUT_FILENO);
        dup2(nowhere, STDERR_FILENO);
        work();
        return 0;
      },
      keep_waiting);
}

ChildEnd run_quietly(const std::function<void()>& work, model::Duration limit) {
  const model::Duration deadline = steady_now() + limit;
  return run_quietly(work, [&] { return steady_now() < deadline; });
}

std::string failure_of(const ChildEnd& end) {
  if (end.how == ChildEnd::How::stopped) return "did not end in time";
  if (end.how == ChildEnd::How::signalled) return fmt::format("crashed ({})", strsignal(end.code));
  return fmt::format("made the driver exit with status {}", end.code);
}

}  // namespace clwhy::replay::tune
