#pragma once

#include <pthread.h>

#include <csignal>

namespace clwhy::os {

// While it exists, this thread takes no signals, nor do the threads and processes that it starts.
struct BlockedSignals {
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  ~BlockedSignals() { restore(); }
  void restore() const { pthread_sigmask(SIG_SETMASK, &before, nullptr); }

  sigset_t before{};
};

}  // namespace clwhy::os
