#include "os/child.hpp"

#include <fcntl.h>
#include <io.h>

#include <csignal>
#include <cstdio>
#include <stdexcept>

#include "os/deadline.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"
#include "os/signals.hpp"
#include "os/windows/spawn.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" char __ImageBase[];
int _dowildcard = 0;  // the program's arguments are not ours to expand
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace clwhy::os {
namespace {

using Clock = std::chrono::steady_clock;

// Then come the task's offset in this executable, its two files, and its words.
constexpr std::string_view task_flag = "--child-task";
constexpr int first_task_word = 5;

const File* task_replies = nullptr;

// A child writes to files rather than pipes, so it never waits for us.
struct Capture {
  Capture() : file(temporary_file()) {
    if (!file) fail("cannot make a temporary file");
  }
  std::string path() const { return path_of(handle_of(file)); }
  std::string text() const { return read_file(path(), most_child_output).value_or(""); }
  File file;
};

// Closing it ends the child, and so does our own end.
File job_for(const ChildOptions& options) {
  File job = owned(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{.ProcessMemoryLimit = options.memory_limit};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION |
      JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK |
      (options.memory_limit ? JOB_OBJECT_LIMIT_PROCESS_MEMORY : 0);
  SetInformationJobObject(handle_of(job), JobObjectExtendedLimitInformation, &limits,
                          sizeof limits);
  return job;
}

ChildResult run_file(const std::string& file, const std::vector<std::string>& command,
                     const ChildOptions& options) {
  const Capture input, output, errors;
  const File nowhere = File::open("NUL", File::Mode::write), job = job_for(options);
  if (!input.file.write(options.input)) fail("cannot write a temporary file");
  input.file.write_at(0, "");
  const auto stream = [&](Output wanted, const Capture& capture) {
    return wanted == Output::inherit
               ? nullptr
               : handle_of(wanted == Output::capture ? capture.file : nowhere);
  };
  fflush(nullptr);
  const Spawned child = spawn(file, command, options.environment, options.folder,
                              {options.is_attached ? nullptr : handle_of(input.file),
                               stream(options.output, output), stream(options.errors, errors)},
                              options.is_attached ? CREATE_NEW_PROCESS_GROUP : 0);
  const HANDLE process = handle_of(child.process);
  AssignProcessToJobObject(handle_of(job), process);
  ResumeThread(handle_of(child.main_thread));
  const Clock::time_point start = Clock::now();
  bool is_stopped = false;
  while (!is_stopped && WaitForSingleObject(process, 5) == WAIT_TIMEOUT)
    is_stopped = output.file.size() + errors.file.size() > most_child_output ||
                 Deadline::has_passed() || (options.keep_waiting && !options.keep_waiting()) ||
                 (options.time_limit.count() && Clock::now() - start > options.time_limit);
  if (is_stopped && TerminateProcess(process, 1)) WaitForSingleObject(process, 2000);
  return {is_stopped ? Ending{Ending::How::stopped} : ending_of(process), output.text(),
          errors.text()};
}

[[noreturn]] void perform_task(int argc, char** argv) {
  const File replies = File::open(argv[3], File::Mode::write);
  task_replies = &replies;
  try {
    reinterpret_cast<Task*>(__ImageBase +
                            std::stoull(argv[2]))({argv + first_task_word, argv + argc});
  } catch (const std::exception& error) {
    File::open(argv[4], File::Mode::write).write(error.what());
  }
  fflush(nullptr);
  TerminateProcess(GetCurrentProcess(), 0);  // a driver's destructors may wait for ever
  std::abort();
}

}  // namespace

ChildResult run_program(const std::vector<std::string>& command, const ChildOptions& options) {
  const std::string& name = command.at(0);
  return run_file(name_of(name) == name ? find_on_path(name) : program_at(name), command, options);
}

ChildResult run_task(Task* task, const std::vector<std::string>& words,
                     const ChildOptions& options) {
  const Capture replies, exception;
  std::vector<std::string> command = {own_executable(), std::string(task_flag),
                                      std::to_string(reinterpret_cast<char*>(task) - __ImageBase),
                                      replies.path(), exception.path()};
  command.insert(command.end(), words.begin(), words.end());
  ChildResult result = run_file(command[0], command, options);
  if (exception.file.size()) throw std::runtime_error(exception.text());
  result.reply = replies.text();
  return result;
}

void start_up(int argc, char** argv) {
  // Our output is the same bytes on every system.
  _fmode = _O_BINARY;
  for (FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  setvbuf(stderr, nullptr, _IONBF, 0);  // or a console may get a character one byte at a time
  // A driver that crashes in one of our children must not bring up a dialog.
  SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* crash) -> LONG {
    return TerminateProcess(GetCurrentProcess(), crash->ExceptionRecord->ExceptionCode);
  });
  signal(SIGABRT, [](int) { die_of(abort_signal); });
  if (argc >= first_task_word && argv[1] == task_flag) perform_task(argc, argv);
}

bool can_fork() { return false; }

ChildResult run_function(const std::function<void()>& /*work*/, const ChildOptions& /*options*/) {
  throw std::runtime_error("this experiment runs on Linux only; a trace from Windows opens there");
}

void reply(std::string_view bytes) {
  if (task_replies) task_replies->write(bytes);
}

}  // namespace clwhy::os
