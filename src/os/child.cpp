// What is the same on every system.
#include "os/child.hpp"

#include "os/signals.hpp"

namespace clwhy::os {

std::string Ending::describe() const {
  if (how == How::stopped) return "did not end in time";
  if (how == How::signalled) return "crashed (" + signal_name(code) + ")";
  return "exited with status " + status_text(code);
}

}  // namespace clwhy::os
