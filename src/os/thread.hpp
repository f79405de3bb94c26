// Threads, for code that cannot use the C++ library's. Needs libc alone.
#pragma once

#include <cstdint>
#include <span>

namespace clwhy::os {

uint64_t thread_id();
void get_thread_name(std::span<char, 16> name);
void set_thread_name(const char* name);

// Starts a detached thread that takes no signals.
bool start_thread(void* (*work)(void*), void* argument = nullptr);

// A value for each thread. When a thread ends with one, it is cleared and given to `on_exit`.
class ThreadKey {
 public:
  bool create(void (*on_exit)(void*));  // once; true from then on
  bool set(void* value) const;

 private:
  unsigned key_ = 0;
  bool exists_ = false;
};

void on_forked_child(void (*handler)());
bool on_process_exit(void (*handler)(int status, void*));

// While it exists, the thread cannot be cancelled; afterwards errno is as it was. So the system
// calls in between are hidden from the program that lent us the thread.
class ThreadStateGuard {
 public:
  ThreadStateGuard();
  ThreadStateGuard(const ThreadStateGuard&) = delete;
  ~ThreadStateGuard();

 private:
  int errno_, cancel_state_ = 0;  // Windows has no cancelling, and keeps its last error there
};

}  // namespace clwhy::os
