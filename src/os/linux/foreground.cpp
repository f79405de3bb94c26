#include "os/foreground.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "os/linux/blocked_signals.hpp"
#include "os/linux/exec.hpp"
#include "os/memory.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"

namespace clwhy::os {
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
  announce_change(*signal_wake);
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

// As in a shell, a text file without a #! line is a shell script.
bool is_text(const std::string& file) {
  return read_file(file, 128).value_or("").find('\0') == std::string::npos;
}

template <class Header>
bool read_header(const std::string& front, size_t offset, Header& header) {
  return offset < front.size() &&
         front.copy(reinterpret_cast<char*>(&header), sizeof header, offset) == sizeof header;
}

}  // namespace

class Foreground::SignalRelay {
 public:
  explicit SignalRelay(std::atomic<uint32_t>& wake) {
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

    if (const BlockedSignals blocked; (witness_ = fork()) == 0)
      act_as_witness(to_witness_.theirs.descriptor());
    to_witness_.theirs = File();
    came_before_program_ = signals_noted;
  }

  SignalRelay(const SignalRelay&) = delete;
  ~SignalRelay() {
    if (witness_ > 0 && kill(witness_, SIGKILL) == 0) waitpid(witness_, nullptr, 0);
    restore();
  }

  // To the signal handling that we were started with.
  void restore() const {
    for (const int signal : relayed_signals) sigaction(signal, &before_[signal], nullptr);
    for (const int signal : merely_caught_signals) sigaction(signal, &before_[signal], nullptr);
    pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
  }

  void pass_on(pid_t program) {
    for (const int signal : relayed_signals) {
      if (!(signals_noted & 1U << signal)) continue;
      // A program that has left our group, as `timeout` does, hears only what we pass on.
      if (!witness_got(signal) || came_before_program_ & 1U << signal ||
          getpgid(program) != getpgrp())
        kill(program, signal);
      passed_on_ |= 1U << signal;
      signals_noted &= ~(1U << signal);
    }
    came_before_program_ = 0;
  }

  bool has_had(int signal) const { return (passed_on_ | signals_noted) & 1U << signal; }

 private:
  bool witness_got(int signal) const {
    const auto number = static_cast<char>(signal);
    bool came = false;
    return send(to_witness_.ours.descriptor(), &number, 1, MSG_NOSIGNAL) == 1 &&
           read(to_witness_.ours.descriptor(), &came, 1) == 1 && came;
  }

  struct sigaction before_[NSIG] = {};
  sigset_t mask_before_{};
  uint32_t came_before_program_ = 0, passed_on_ = 0;  // a bit for each signal
  // A terminal, `timeout` or a batch system signals the whole process group, so the program has the
  // signal already. Nothing in a signal says so, but a second idle process in the group can tell.
  pid_t witness_ = -1;
  Channel to_witness_;
};

Foreground::Foreground(const std::string& file, const std::vector<std::string>& command,
                       const EnvironmentChanges& environment, const std::string& /*library*/,
                       std::atomic<uint32_t>& wake) {
  const bool ignores_children = stop_ignoring_children();
  signals_ = std::make_unique<SignalRelay>(wake);
  const ExecArguments arguments(command, environment);
  const auto execute = is_text(file) ? execvpe : execve;
  Channel errors;
  if (const BlockedSignals blocked; (id_ = fork()) == 0) {
    signals_->restore();
    if (ignores_children) signal(SIGCHLD, SIG_IGN);
    execute(file.c_str(), arguments.words.data(), arguments.variables.data());
    _exit(write(errors.theirs.descriptor(), &errno, sizeof errno) > 0 ? 126 : 127);
  }
  if (id_ < 0) fail("cannot start " + file);
  errors.theirs = File();
  if (int error = 0; read(errors.ours.descriptor(), &error, sizeof error) > 0) {
    waitpid(id_, nullptr, 0);
    fail("cannot start " + file, error);
  }
}

Foreground::~Foreground() = default;

std::optional<Ending> Foreground::check() {
  if (ending_) return ending_;
  signals_->pass_on(id_);
  if (int status = 0; waitpid(id_, &status, WNOHANG) == id_) ending_ = ending_of(status);
  return ending_;
}

bool Foreground::was_interrupted() const {
  return ending_ && ending_->how == Ending::How::signalled &&
         (ending_->code == SIGINT || ending_->code == SIGQUIT) && signals_->has_had(ending_->code);
}

bool Foreground::has_had_interrupt() const { return signals_->has_had(SIGINT); }

uint32_t fork_into_background() {
  fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) fail("cannot start a process");
  if (child) return child;
  setsid();
  // All that we opened closes on exec, and nothing that we inherited does.
  for (const std::string& entry : list_folder("/proc/self/fd"))
    if (const int descriptor = std::stoi(name_of(entry)); fcntl(descriptor, F_GETFD) == 0)
      close(descriptor);
  const File nowhere = File::open("/dev/null", File::Mode::update);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    dup2(nowhere.descriptor(), stream);
  return 0;
}

Obstacle obstacle_in(const std::string& program_file) {
  const std::string front = read_file(program_file, 1 << 16).value_or("");
  ElfW(Ehdr) its, ours;
  if (!front.starts_with(ELFMAG) || !read_header(front, 0, its) ||
      !read_header(read_file(own_executable(), sizeof ours).value_or(""), 0, ours))
    return Obstacle::none;
  if (its.e_machine != ours.e_machine || its.e_ident[EI_CLASS] != ours.e_ident[EI_CLASS])
    return Obstacle::other_architecture;
  ElfW(Phdr) segment;
  for (size_t i = 0; i < its.e_phnum; i++)
    if (!read_header(front, its.e_phoff + i * sizeof segment, segment) ||
        segment.p_type == PT_INTERP)
      return Obstacle::none;
  return Obstacle::static_linking;
}

}  // namespace clwhy::os
