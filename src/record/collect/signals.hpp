// Makes signals reach the program as if clwhy did not stand in between: each one, and once.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <cstdint>

#include "record/drain/system.hpp"

namespace clwhy::collect {

// While it exists, signals that would end us are noted instead. One at a time.
class SignalRelay {
 public:
  explicit SignalRelay(std::atomic<uint32_t>& wake);
  SignalRelay(const SignalRelay&) = delete;
  ~SignalRelay();

  // The child has the signal handling that we were started with.
  pid_t fork_undisturbed();
  void pass_on(pid_t program);

 private:
  void restore() const;
  void start_witness();
  bool witness_got(int signal) const;

  struct sigaction before_[NSIG] = {};
  sigset_t mask_before_{};
  uint32_t came_before_program_ = 0;  // a bit for each signal
  // A terminal, `timeout` or a batch system signals the whole process group, so the program has the
  // signal already. Nothing in a signal says so, but a second idle process in the group can tell.
  pid_t witness_ = -1;
  drain::Descriptor to_witness_;
};

}  // namespace clwhy::collect
