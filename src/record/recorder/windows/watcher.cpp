#include "record/recorder/timing/watcher.hpp"

#include <atomic>

#include "os/thread.hpp"
#include "os/windows/win32.hpp"
// clang-format off
#include <winternl.h>
// clang-format on

namespace clwhy::recorder {
namespace {

enum class WatcherState : uint8_t { absent, running, stopped };
std::atomic<WatcherState> watcher_state{WatcherState::absent};
HANDLE watcher_wakes, watcher_has_stopped;

// After ExitThread in main, a process ends with its last thread, and ours must not prevent that.
bool has_outlived_program() {
  constexpr auto am_i_last_thread = static_cast<THREADINFOCLASS>(12);
  ULONG is_last = 0;
  NtQueryInformationThread(GetCurrentThread(), am_i_last_thread, &is_last, sizeof is_last, nullptr);
  return is_last;
}

void* watch_queues(void* /*unused*/) {
  os::set_thread_name("clwhy");
  watch_until([](uint64_t rest_ns) {
    return WaitForSingleObject(watcher_wakes, os::milliseconds_in(rest_ns)) != WAIT_TIMEOUT ||
           has_outlived_program();
  });
  // The process exits next, and a thread that is killed while it ends may hold a lock of the
  // system's. So this one is asleep by then.
  if (watcher_state.exchange(WatcherState::stopped) == WatcherState::stopped)
    SignalObjectAndWait(watcher_has_stopped, GetCurrentProcess(), INFINITE, FALSE);
  return nullptr;
}

}  // namespace

void start_watcher() {
  WatcherState absent = WatcherState::absent;
  if (!watcher_state.compare_exchange_strong(absent, WatcherState::stopped)) return;
  watcher_wakes = CreateEventW(nullptr, TRUE, FALSE, nullptr);
  watcher_has_stopped = CreateEventW(nullptr, TRUE, FALSE, nullptr);
  if (!watcher_wakes || !watcher_has_stopped) return;
  watcher_state = WatcherState::running;
  if (!os::start_thread(watch_queues)) watcher_state = WatcherState::stopped;
}

// The exiting thread only waits, and not for long: it may hold a lock of the driver's.
void stop_watcher() {
  WatcherState running = WatcherState::running;
  if (watcher_state.compare_exchange_strong(running, WatcherState::stopped))
    SignalObjectAndWait(watcher_wakes, watcher_has_stopped,
                        os::milliseconds_in(longest_exit_wait_ns), FALSE);
}

void reset_watcher_after_fork() {}

}  // namespace clwhy::recorder
