#include "experiment/engine/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <system_error>

#include "text/units.hpp"

namespace clwhy::replay {
namespace {

constexpr size_t max_child_message = 4096;

[[noreturn]] void be_child(const std::function<int()>& work, char* message) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  int status = 2;
  try {
    status = work();
  } catch (const std::exception& error) {
    snprintf(message, max_child_message, "%s", error.what());
  }
  fflush(nullptr);
  _exit(status);  // a driver's destructors may wait for work that never ends
}

}  // namespace

ChildEnd run_in_child(const std::function<int()>& work, const std::function<bool()>& keep_waiting) {
  const SharedMemory message(max_child_message);
  fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) be_child(work, message.as<char>());

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (!keep_waiting()) {
      kill(child, SIGKILL);
      waitpid(child, &status, 0);
      return {ChildEnd::How::stopped, SIGKILL};
    }
    usleep(5000);
  }
  if (*message.as<char>()) throw text::BadInput(message.as<char>());
  if (WIFSIGNALED(status)) return {ChildEnd::How::signalled, WTERMSIG(status)};
  return {ChildEnd::How::exited, WEXITSTATUS(status)};
}

void discard_output() {
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
}

model::Duration steady_now() { return std::chrono::steady_clock::now().time_since_epoch(); }

ChildEnd run_quietly(const std::function<void()>& work, const std::function<bool()>& keep_waiting) {
  return run_in_child(
      [&] {
        discard_output();
        work();
        return 0;
      },
      keep_waiting);
}

ChildEnd run_quietly(const std::function<void()>& work, model::Duration limit) {
  const model::Duration deadline = steady_now() + limit;
  return run_quietly(work, [&] { return steady_now() < deadline; });
}

std::string failure_of(const ChildEnd& end) {
  if (end.how == ChildEnd::How::stopped) return "did not end in time";
  if (end.how == ChildEnd::How::signalled) return fmt::format("crashed ({})", strsignal(end.code));
  return fmt::format("made the driver exit with status {}", end.code);
}

SharedMemory::SharedMemory(size_t size, const std::string& file) : size_(size) {
  const int descriptor = file.empty() ? -1 : open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  const bool ready = file.empty() || (descriptor >= 0 && ftruncate(descriptor, size) == 0);
  const int flags = MAP_SHARED | (file.empty() ? MAP_ANONYMOUS : 0);
  memory_ = ready ? mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, descriptor, 0) : MAP_FAILED;
  const int error = errno;
  if (descriptor >= 0) close(descriptor);
  if (memory_ == MAP_FAILED)
    throw std::system_error(error, std::generic_category(), "cannot share memory with a replay");
}

SharedMemory::~SharedMemory() { munmap(memory_, size_); }

}  // namespace clwhy::replay
