#include "os/thread.hpp"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "os/linux/blocked_signals.hpp"
#include "os/linux/c_library.hpp"

namespace clwhy::os {

uint64_t thread_id() { return syscall(SYS_gettid); }
void get_thread_name(std::span<char, 16> name) { prctl(PR_GET_NAME, name.data()); }
void set_thread_name(const char* name) { prctl(PR_SET_NAME, name); }

bool start_thread(void* (*work)(void*), void* argument) {
  const BlockedSignals blocked;
  pthread_t thread;
  return pthread_create(&thread, nullptr, work, argument) == 0 && pthread_detach(thread) == 0;
}

bool ThreadKey::create(void (*on_exit)(void*)) {
  if (pthread_key_t key; !exists_ && (exists_ = pthread_key_create(&key, on_exit) == 0)) key_ = key;
  return exists_;
}

bool ThreadKey::set(void* value) const { return exists_ && pthread_setspecific(key_, value) == 0; }

void on_forked_child(void (*handler)()) { on_fork(nullptr, nullptr, handler); }

bool on_process_exit(void (*handler)(int, void*)) {
  return extra::on_exit && extra::on_exit(handler, nullptr) == 0;
}

ThreadStateGuard::ThreadStateGuard() : errno_(errno) {
  constexpr int disabled = 1;
  if (extra::set_cancel_state) extra::set_cancel_state(disabled, &cancel_state_);
}

ThreadStateGuard::~ThreadStateGuard() {
  if (extra::set_cancel_state) extra::set_cancel_state(cancel_state_, nullptr);
  errno = errno_;
}

}  // namespace clwhy::os
