#include "os/signals.hpp"

#include <sys/prctl.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

namespace clwhy::os {

std::string signal_name(int signal) { return strsignal(signal); }

void survive_failed_writes() {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

void die_of(int number) {
  prctl(PR_SET_DUMPABLE, 0);
  signal(number, SIG_DFL);
  sigset_t just_it;
  sigemptyset(&just_it);
  sigaddset(&just_it, number);
  pthread_sigmask(SIG_UNBLOCK, &just_it, nullptr);
  raise(number);
  std::_Exit(128 + number);  // the first process of a container is not ended by its own signals
}

void kill_self() { die_of(SIGKILL); }

}  // namespace clwhy::os
