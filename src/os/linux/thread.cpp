#include "os/thread.hpp"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "os/linux/blocked_signals.hpp"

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
  return exists_ = exists_ || pthread_key_create(&key_, on_exit) == 0;
}

bool ThreadKey::set(void* value) const { return exists_ && pthread_setspecific(key_, value) == 0; }

void on_forked_child(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }
bool on_process_exit(void (*handler)(int, void*)) { return on_exit(handler, nullptr) == 0; }

ThreadStateGuard::ThreadStateGuard() : errno_(errno) {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
}

ThreadStateGuard::~ThreadStateGuard() {
  pthread_setcancelstate(cancel_state_, nullptr);
  errno = errno_;
}

}  // namespace clwhy::os
