#include "os/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <stdexcept>

#include "os/deadline.hpp"
#include "os/linux/blocked_signals.hpp"
#include "os/linux/exec.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"
#include "os/signals.hpp"

namespace clwhy::os {
namespace {

using Clock = std::chrono::steady_clock;

const File* reply_file = nullptr;

class Child {
 public:
  explicit Child(const ChildOptions& options) : options_(options), input_left_(options.input) {
    stop_ignoring_children();
  }

  // In the child, where signals are blocked. After vfork it may only make system calls.
  void prepare(const BlockedSignals& blocked) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int number = 1; number < SIGRTMIN; number++)
      if (signal(number, SIG_DFL) == SIG_IGN) signal(number, SIG_IGN);
    if (options_.is_attached)
      for (const int number : {SIGINT, SIGTERM}) signal(number, SIG_IGN);
    blocked.restore();
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    if (const auto most = static_cast<rlim_t>(options_.memory_limit)) {
      const rlimit data{most, most};
      setrlimit(RLIMIT_DATA, &data);
    }
    change_folder(options_.folder.c_str());
    if (!options_.is_attached) dup2(channels_[input].theirs.descriptor(), STDIN_FILENO);
    const File nowhere = File::open("/dev/null", File::Mode::write);
    for (const auto& [stream, wanted] :
         {std::pair(output, options_.output), {errors, options_.errors}})
      if (wanted != Output::inherit)
        dup2((wanted == Output::capture ? channels_[stream].theirs : nowhere).descriptor(), stream);
  }

  [[noreturn]] void work_and_exit(const std::function<void()>& work) noexcept {
    channels_[input].ours = File();
    reply_file = &channels_[replies].theirs;
    for (const auto& [name, value] : options_.environment)
      set_variable(name.c_str(), value ? value->c_str() : nullptr);
    try {
      work();
    } catch (const std::exception& error) {
      channels_[exception].theirs.write(error.what());
    }
    fflush(nullptr);
    _exit(0);  // a driver's destructors may wait for work that never ends
  }

  ChildResult wait_for(pid_t child) {
    const std::string score = "/proc/" + std::to_string(child) + "/oom_score_adj";
    File::open(score.c_str(), File::Mode::write).write("1000");
    for (Channel& channel : channels_) channel.theirs = File();
    const Clock::time_point start = Clock::now();
    Ending ending{Ending::How::stopped, SIGKILL};
    // The end of its output does not tell: a child of another thread may hold the same channels.
    for (int status = 0;; exchange(5)) {
      if (waitpid(child, &status, WNOHANG) != 0) {
        ending = ending_of(status);
        break;
      }
      if (is_flooded() || Deadline::has_passed() ||
          (options_.keep_waiting && !options_.keep_waiting()) ||
          (options_.time_limit.count() && Clock::now() - start > options_.time_limit)) {
        kill(child, SIGKILL);
        // A driver that is stuck in the kernel does not even die.
        for (int left = 2000; left && waitpid(child, nullptr, WNOHANG) == 0; left--) usleep(1000);
        break;
      }
    }
    while (!is_flooded() && exchange(0)) continue;
    if (!texts_[exception].empty()) throw std::runtime_error(texts_[exception]);
    return {ending, std::move(texts_[output]), std::move(texts_[errors]),
            std::move(texts_[replies])};
  }

 private:
  enum Stream { input, output, errors, replies, exception, stream_count };

  bool is_flooded() const {
    return texts_[output].size() + texts_[errors].size() + texts_[replies].size() >
           most_child_output;
  }

  // Moves what can be moved. False if nothing could within the time.
  bool exchange(int milliseconds) {
    pollfd ready[stream_count];
    for (int i = 0; i < stream_count; i++)
      ready[i] = {channels_[i].ours.descriptor(), short(i == input ? POLLOUT : POLLIN), 0};
    if (poll(ready, stream_count, milliseconds) <= 0) return false;
    for (int i = 0; i < stream_count; i++) {
      if (!ready[i].revents) continue;
      char buffer[1 << 15];
      const ssize_t size = i == input ? send(ready[i].fd, input_left_.data(), input_left_.size(),
                                             MSG_NOSIGNAL | MSG_DONTWAIT)
                                      : read(ready[i].fd, buffer, sizeof buffer);
      if (size > 0 && i == input) input_left_.remove_prefix(size);
      if (size > 0 && i != input) texts_[i].append(buffer, size);
      if (size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR))) continue;
      shutdown(ready[i].fd, SHUT_WR);
      channels_[i].ours = File();
    }
    return true;
  }

  const ChildOptions& options_;
  std::string_view input_left_;
  Channel channels_[stream_count];
  std::string texts_[stream_count];
};

}  // namespace

Channel::Channel() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) fail("cannot start a process");
  ours = File(ends[0]);
  theirs = File(ends[1]);
}

ExecArguments::ExecArguments(const std::vector<std::string>& command,
                             const EnvironmentChanges& changes) {
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  for (const auto& [name, value] : changes)
    if (value) added_.push_back(name + "=" + *value);
  for (std::string& entry : added_) variables.push_back(entry.data());
  for (char** entry = environ; entry && *entry; entry++) {
    const std::string_view name(*entry, strcspn(*entry, "="));
    if (std::none_of(changes.begin(), changes.end(), [&](auto& it) { return it.first == name; }))
      variables.push_back(*entry);
  }
  variables.push_back(nullptr);
}

Ending ending_of(int status) {
  return WIFSIGNALED(status) ? Ending{Ending::How::signalled, WTERMSIG(status)}
                             : Ending{Ending::How::exited, WEXITSTATUS(status)};
}

bool stop_ignoring_children() {
  static const bool were_ignored = [] {
    struct sigaction before {};
    sigaction(SIGCHLD, nullptr, &before);
    return before.sa_handler == SIG_IGN && signal(SIGCHLD, SIG_DFL) == SIG_IGN;
  }();
  return were_ignored;
}

ChildResult run_program(const std::vector<std::string>& command, const ChildOptions& options) {
  const std::string& name = command.at(0);
  const std::string file = name.find('/') == std::string::npos ? find_on_path(name) : name;
  const ExecArguments arguments(command, options.environment);
  Child child(options);
  volatile int error = 0;
  volatile pid_t id;
  {
    const BlockedSignals blocked;
    // Unlike fork, this takes no longer when we hold a large model.
    id = vfork();
    if (id == 0) {
      child.prepare(blocked);
      execve(file.c_str(), arguments.words.data(), arguments.variables.data());
      error = errno;
      _exit(127);
    }
  }
  if (id < 0) fail("cannot run " + name);
  ChildResult result = child.wait_for(id);
  if (error) fail("cannot run " + name, error);
  return result;
}

ChildResult run_function(const std::function<void()>& work, const ChildOptions& options) {
  Child child(options);
  fflush(nullptr);
  pid_t id;
  if (const BlockedSignals blocked; (id = fork()) == 0) {
    child.prepare(blocked);
    child.work_and_exit(work);
  }
  if (id < 0) fail("cannot start a process");
  return child.wait_for(id);
}

ChildResult run_task(Task* task, const std::vector<std::string>& words,
                     const ChildOptions& options) {
  return run_function([&] { task(words); }, options);
}

void start_up(int /*argc*/, char** /*argv*/) {}
bool can_fork() { return true; }

void reply(std::string_view bytes) {
  if (reply_file) reply_file->write(bytes);
}

}  // namespace clwhy::os
