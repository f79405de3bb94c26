// Runs a program, or a function of ours, in a child process and waits for it. Whatever may crash,
// hang or eat memory belongs there: drivers, compilers, and code from a trace.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace clwhy::os {

// What differs from our own environment. No value removes the variable.
using EnvironmentChanges = std::vector<std::pair<std::string, std::optional<std::string>>>;

enum class Output { inherit, capture, discard };

struct ChildOptions {
  EnvironmentChanges environment;
  std::string folder;      // where it starts, if that exists
  std::string_view input;  // all that its stdin gives
  Output output = Output::inherit, errors = Output::inherit;
  std::chrono::nanoseconds time_limit{};  // 0: none
  uint64_t memory_limit = 0;              // bytes of data, beyond which allocations fail; 0: none
  std::function<bool()> keep_waiting;     // asked every few milliseconds; false stops the child
  // It reads our stdin in place of `input`, and lives through the Ctrl-C or `kill` that reaches us.
  bool is_attached = false;
};

struct Ending {
  // `stopped` is by us: for its time limit, for `keep_waiting`, or for too much output.
  enum class How { exited, signalled, stopped };
  How how{};
  int code = 0;  // the exit status, or the signal by Linux's number
  // On Windows, the status of the crash or the key for which `code` is the nearest signal.
  uint32_t system_status = 0;

  bool succeeded() const { return how == How::exited && code == 0; }
  // "crashed (Segmentation fault)", "did not end in time", "exited with status 3".
  std::string describe() const;
};

inline constexpr size_t most_child_output = size_t{256} << 20;

struct ChildResult : Ending {
  std::string output, errors;  // if captured
  std::string reply;           // all that it gave to reply(), however it ended
};

// A child dies with us, leaves no core file, and is the first to be killed if memory runs out.
// These throw std::system_error if it cannot be started.

// The first word is a path, or a name on the PATH. Any number of threads may call this at once.
ChildResult run_program(const std::vector<std::string>& command, const ChildOptions& options = {});

// Runs `task` in a child that knows nothing of us but `words`. Exceptions come back as below.
using Task = void(const std::vector<std::string>& words);
ChildResult run_task(Task* task, const std::vector<std::string>& words,
                     const ChildOptions& options = {});
// Main calls this first. Where a task's child is a new program, it runs the task and never returns.
void start_up(int argc, char** argv);

bool can_fork();
// Forks, and runs `work` there. The child has no other threads, so it must need no lock that one
// may hold. An exception that leaves `work` is thrown again here, as a std::runtime_error.
ChildResult run_function(const std::function<void()>& work, const ChildOptions& options = {});
void reply(std::string_view bytes);  // from within `work` or a task

}  // namespace clwhy::os
