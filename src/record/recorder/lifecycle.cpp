// What the recorder does when a thread ends, the process exits, or it forks.
#include "record/recorder/calls/callbacks.hpp"
#include "record/recorder/calls/own_cost.hpp"
#include "record/recorder/calls/thread.hpp"
#include "record/recorder/calls/window.hpp"
#include "record/recorder/capture/capture.hpp"
#include "record/recorder/headers/headers.hpp"
#include "record/recorder/properties/describe.hpp"
#include "record/recorder/sites/modules.hpp"
#include "record/recorder/sites/site_table.hpp"
#include "record/recorder/timing/commands.hpp"
#include "record/recorder/timing/watcher.hpp"

namespace clwhy::recorder::hooks {

void thread_exit(Stream& /*stream*/) { end_thread(); }

// The drivers may be gone by now. The watcher took the last stamps from an exit handler.
void process_exit(Stream& stream) { write_timing_cost(stream); }

void forked_child() {
  reset_threads_after_fork();
  reset_modules_after_fork();
  reset_sites_after_fork();
  reset_callbacks_after_fork();
  reset_descriptions_after_fork();
  headers::reset_after_fork();
  reset_commands_after_fork();
  reset_watcher_after_fork();
  window::reset_after_fork();
  capture::reset_after_fork();
}

}  // namespace clwhy::recorder::hooks
