#include "record/collect/signals.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "record/collect/files.hpp"

namespace clwhy::collect {
namespace {

constexpr int relayed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
constexpr int merely_caught_signals[] = {SIGCHLD, SIGPIPE, SIGXFSZ};
// `timeout` signals its child first and the group just after.
constexpr timespec group_signal_lag = {0, 50'000'000};

std::atomic<uint32_t>* signal_wake;
std::atomic<uint32_t> signals_noted;

void note_signal(int signal) {
  const int error = errno;
  signals_noted |= 1U << signal;
  drain::announce_change(*signal_wake);
  errno = error;
}

// Answers, for each signal number that it is sent, whether that signal has come.
[[noreturn]] void act_as_witness(int socket) {
  prctl(PR_SET_NAME, "signal-witness");  // `pkill clwhy` means us alone
  // It must keep neither our locks nor the user's pipes.
  for (const std::string& entry : list_folder("/proc/self/fd"))
    if (const int descriptor = std::stoi(name_of(entry)); descriptor != socket) close(descriptor);
  for (char signal; read(socket, &signal, 1) == 1;) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, signal);
    const bool came = sigtimedwait(&asked, nullptr, &group_signal_lag) == signal;
    if (write(socket, &came, 1) != 1) break;
  }
  _exit(0);
}

pid_t fork_with_signals_blocked() {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t child = fork();
  if (child != 0) pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return child;
}

}  // namespace

SignalRelay::SignalRelay(std::atomic<uint32_t>& wake) {
  signal_wake = &wake;
  signals_noted = 0;
  struct sigaction noting {};
  noting.sa_handler = note_signal;
  noting.sa_flags = SA_RESTART;
  sigset_t caught;
  sigemptyset(&caught);
  const auto start_noting = [&](int signal) {
    sigaction(signal, &noting, &before_[signal]);
    sigaddset(&caught, signal);
  };
  for (const int signal : relayed_signals) start_noting(signal);
  for (const int signal : merely_caught_signals) start_noting(signal);
  pthread_sigmask(SIG_UNBLOCK, &caught, &mask_before_);
}

SignalRelay::~SignalRelay() {
  if (witness_ > 0 && kill(witness_, SIGKILL) == 0) waitpid(witness_, nullptr, 0);
  restore();
}

void SignalRelay::restore() const {
  for (const int signal : relayed_signals) sigaction(signal, &before_[signal], nullptr);
  for (const int signal : merely_caught_signals) sigaction(signal, &before_[signal], nullptr);
  pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
}

pid_t SignalRelay::fork_undisturbed() {
  start_witness();
  came_before_program_ = signals_noted;
  const pid_t child = fork_with_signals_blocked();
  if (child == 0) restore();
  return child;
}

void SignalRelay::start_witness() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
  to_witness_ = drain::Descriptor(ends[0]);
  const drain::Descriptor its_end(ends[1]);
  if ((witness_ = fork_with_signals_blocked()) != 0) return;
  close(ends[0]);
  act_as_witness(its_end.get());
}

bool SignalRelay::witness_got(int signal) const {
  const auto number = static_cast<char>(signal);
  bool came = false;
  return send(to_witness_.get(), &number, 1, MSG_NOSIGNAL) == 1 &&
         read(to_witness_.get(), &came, 1) == 1 && came;
}

void SignalRelay::pass_on(pid_t program) {
  for (const int signal : relayed_signals) {
    if (!(signals_noted & 1U << signal)) continue;
    // A program that has left our group, as `timeout` does, hears only what we pass on.
    if (!witness_got(signal) || came_before_program_ & 1U << signal ||
        getpgid(program) != getpgrp())
      kill(program, signal);
    signals_noted &= ~(1U << signal);
  }
  came_before_program_ = 0;
}

}  // namespace clwhy::collect
