#include "record/recorder/calls/thread.hpp"

#include <algorithm>

#include "record/recorder/support/spin_lock.hpp"
#include "record/recorder/support/system.hpp"

namespace clwhy::recorder {
namespace {

SpinLock spare_threads_lock;
Thread* spare_threads;
Relaxed<int32_t> living_threads;

Thread* take_spare_thread() {
  const Locked locked(spare_threads_lock);
  Thread* thread = spare_threads;
  if (thread) spare_threads = thread->next_spare;
  return thread;
}

}  // namespace

CLWHY_PER_THREAD Local threads_local{};

Thread* start_thread() {
  Thread* thread = take_spare_thread();
  local().thread = thread ? thread : static_cast<Thread*>(system::sparse_pages(sizeof(Thread)));
  if (local().thread) living_threads.add(1);
  return local().thread;
}

int32_t thread_count() { return std::max<int32_t>(living_threads, 0); }

void end_thread() {
  Thread* thread = local().thread;
  if (!thread) return;
  local().thread = nullptr;
  living_threads.add(-1);
  thread->readable = {};
  thread->evidence = {};
  const Locked locked(spare_threads_lock);
  thread->next_spare = spare_threads;
  spare_threads = thread;
}

void reset_threads_after_fork() {
  spare_threads_lock.unlock();
  spare_threads = nullptr;
  living_threads = local().thread ? 1 : 0;
  if (local().thread) local().thread->evidence = {};
}

}  // namespace clwhy::recorder
