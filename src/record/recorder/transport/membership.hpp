// This process's place in the trace. Private to the transport.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <cstdint>

#include "record/drain/pool.hpp"
#include "record/recorder/transport/stream.hpp"

#pragma GCC visibility push(hidden)

namespace clwhy::recorder {

struct Membership {
  drain::Pool pool;
  uint32_t owner = 0;  // a chunk's state, less its phase
  uint32_t pid = 0;
  std::atomic<bool> abandoned{};  // the collector is gone; from then on no chunk is opened
};
extern constinit Membership membership;

// Hides our system calls from the thread that makes them.
class Discreet {
 public:
  Discreet() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  Discreet(const Discreet&) = delete;
  ~Discreet() {
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
  }

 private:
  int errno_ = errno, cancel_state_ = 0;
};

// For a process that starts a trace of its own.
void forget_stored_blobs();

}  // namespace clwhy::recorder

#pragma GCC visibility pop
