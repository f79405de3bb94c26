#include "record/recorder/timing/watcher.hpp"

#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "os/process.hpp"
#include "record/recorder/calls/thread.hpp"
#include "record/recorder/transport/own_collector.hpp"

namespace clwhy::recorder {
namespace {

enum class WatcherState : uint8_t { absent, running, stopped };
std::atomic<WatcherState> watcher_state{WatcherState::absent};
sem_t watcher_wakes, watcher_has_stopped;
pthread_t watcher_thread;

// False if the time ran out.
bool wait_on(sem_t& semaphore, uint64_t span_ns) {
  constexpr uint64_t second = 1'000'000'000;
  timespec deadline{};
  clock_gettime(CLOCK_REALTIME, &deadline);
  span_ns += deadline.tv_nsec;
  deadline.tv_sec += static_cast<time_t>(span_ns / second);
  deadline.tv_nsec = static_cast<long>(span_ns % second);
  while (sem_timedwait(&semaphore, &deadline) != 0)
    if (errno != EINTR) return false;
  return true;
}

// After pthread_exit in main, a process ends with its last thread, and ours must not prevent that.
bool has_outlived_program() {
  struct stat threads {};
  if (thread_count() || !os::has_main_thread_ended() || stat("/proc/self/task", &threads) != 0)
    return false;
  constexpr nlink_t links_of_any_folder = 2;
  const nlink_t main_and_ours = own_collector::is_draining() ? 3 : 2;
  return threads.st_nlink <= links_of_any_folder + main_and_ours;
}

void* watch_queues(void* /*unused*/) {
  prctl(PR_SET_NAME, "clwhy");
  watch_until(
      [](uint64_t rest_ns) { return wait_on(watcher_wakes, rest_ns) || has_outlived_program(); });
  watcher_state = WatcherState::stopped;
  sem_post(&watcher_has_stopped);
  return nullptr;
}

}  // namespace

void start_watcher() {
  WatcherState absent = WatcherState::absent;
  if (!watcher_state.compare_exchange_strong(absent, WatcherState::stopped)) return;
  sem_init(&watcher_wakes, 0, 0);
  sem_init(&watcher_has_stopped, 0, 0);
  // The program's signals must not be delivered to it.
  sigset_t all, former;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &former);
  pthread_t thread;
  const bool started = pthread_create(&thread, nullptr, watch_queues, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &former, nullptr);
  if (!started) return;
  watcher_thread = thread;
  watcher_state = WatcherState::running;
  // Handlers run newest first, so this one runs before the driver's own.
  std::atexit(stop_watcher);
}

// The exiting thread only waits, and not for long: it may hold a lock of the driver's, or another
// thread may be stuck with one.
void stop_watcher() {
  WatcherState running = WatcherState::running;
  if (!watcher_state.compare_exchange_strong(running, WatcherState::stopped)) return;
  const int saved = errno;
  sem_post(&watcher_wakes);
  if (wait_on(watcher_has_stopped, longest_exit_wait_ns)) pthread_join(watcher_thread, nullptr);
  errno = saved;
}

void reset_watcher_after_fork() { watcher_state = WatcherState::absent; }

}  // namespace clwhy::recorder
