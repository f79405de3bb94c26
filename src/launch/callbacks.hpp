// Runs each of the user's callbacks once, whatever the driver does about a failed command.
#pragma once

#include "launch/state.hpp"

namespace clwhy::detail {

/// The callback that this thread is running. It must not wait, nor ask about its own event, whose
/// lock rusticl holds meanwhile.
struct RunningCallback {
  cl_event event = nullptr;
  cl_int status = CL_COMPLETE;
};
extern thread_local RunningCallback running_callback;

void add_callback(const Event& event, std::function<void(EventStatus)> function);

/// For commands that have failed, since some drivers never call back for those.
void run_failed_callbacks();

}  // namespace clwhy::detail
