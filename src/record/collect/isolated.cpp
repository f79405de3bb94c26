#include "record/collect/isolated.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "record/collect/failure.hpp"
#include "record/collect/files.hpp"
#include "record/drain/system.hpp"

namespace clwhy::collect {
namespace {

constexpr std::string_view end_of_facts("\0\0done\0", 7);

[[noreturn]] void work_in_child(const std::function<void(drain::FactSink)>& work, int pipe_end) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const int out = fcntl(pipe_end, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  const int nowhere = open("/dev/null", O_RDWR);  // drivers chatter
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, standard);
  const auto send = [out](std::string_view bytes) {
    if (write(out, bytes.data(), bytes.size()) < 0) _exit(1);
  };
  try {
    work([&](std::string_view key, std::string_view value) {
      send('\0' + std::string(key) + '\0' + std::string(value.substr(0, value.find('\0'))));
    });
  } catch (...) {
    abort();  // unwinding would carry on with the parent's work
  }
  send(end_of_facts);
  _exit(0);
}

// False if the time runs out.
bool read_until_end(int pipe_end, int seconds, std::string& bytes) {
  const uint64_t deadline = trace::monotonic_ns() + seconds * uint64_t{1'000'000'000};
  while (!bytes.ends_with(end_of_facts)) {
    if (trace::monotonic_ns() > deadline) return false;
    pollfd readable{pipe_end, POLLIN, 0};
    if (poll(&readable, 1, 100) <= 0) continue;
    char buffer[4096];
    const ssize_t size = read(pipe_end, buffer, sizeof buffer);
    if (size <= 0) break;
    bytes.append(buffer, size);
  }
  return true;
}

}  // namespace

Isolated run_isolated(const std::function<void(drain::FactSink)>& work, int seconds) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return {{}, strerror(errno)};
  const drain::Descriptor from_child(ends[0]);
  pid_t child;
  if (const drain::Descriptor to_parent(ends[1]); (child = fork()) == 0)
    work_in_child(work, to_parent.get());
  if (child < 0) return {{}, std::string("could not be tried: ") + strerror(errno)};

  std::string bytes;
  const bool in_time = read_until_end(from_child.get(), seconds, bytes);
  if (!in_time) kill(child, SIGKILL);
  int status = 0;
  // A driver that is stuck in the kernel does not even die.
  waitpid(child, &status, in_time ? 0 : WNOHANG);

  Isolated result;
  if (bytes.ends_with(end_of_facts))
    bytes.resize(bytes.size() - end_of_facts.size());
  else if (!in_time)
    result.failure = "gave no answer in " + std::to_string(seconds) + " s";
  else if (WIFSIGNALED(status))
    result.failure = std::string("crashed (") + strsignal(WTERMSIG(status)) + ")";
  else
    result.failure = "ended the process";
  const std::vector<std::string> parts = split_at(bytes, std::string_view("\0", 1));
  for (size_t i = 1; i + 1 < parts.size(); i += 2)
    result.facts.emplace_back(parts[i], parts[i + 1]);
  return result;
}

}  // namespace clwhy::collect
