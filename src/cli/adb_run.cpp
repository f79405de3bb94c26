#include "cli/adb_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <random>

#include "cli/adb_install.hpp"
#include "cli/adb_trace.hpp"
#include "cli/run_summary.hpp"
#include "os/signals.hpp"
#include "record/collect/remote_run.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

// adb's protocol gives a request's length four hexadecimal digits.
constexpr size_t longest_remote_command = 60'000;
constexpr int interrupts_until_hang_up = 3;

// A flag's value is "true" unless one was typed after `=`.
std::string serial_in(const Arguments& arguments) {
  return arguments.get("--adb") == "true" ? "" : arguments.get("--adb");
}

std::string fetch_advice(const Phone& phone) {
  return fmt::format("`clwhy recover --adb={}` fetches", text::shell_word(phone.serial()));
}

// While it exists, Ctrl-C and `kill` are for the program on the phone.
class InterruptRelay {
 public:
  InterruptRelay(const Phone& phone, std::string folder)
      : phone_(phone), folder_(std::move(folder)) {
    for (size_t i = 0; i < std::size(numbers); i++)
      if ((before_[i] = std::signal(numbers[i], note)) == SIG_IGN) std::signal(numbers[i], SIG_IGN);
  }
  InterruptRelay(const InterruptRelay&) = delete;
  ~InterruptRelay() {
    for (size_t i = 0; i < std::size(numbers); i++) std::signal(numbers[i], before_[i]);
  }

  // False once the user has lost patience. Like a terminal, it signals the whole process group.
  bool pass_on() {
    const int count = noted_count;
    if (count >= interrupts_until_hang_up) return false;
    if (count > passed_on_ &&
        phone_.try_script(fmt::format("id=$(cat {}) && [ -n \"$id\" ] && kill -s {} -- -$id",
                                      remote_word(folder_ + collect::remote_run::launcher_file),
                                      latest == SIGINT ? "INT" : "TERM")))
      passed_on_ = count;
    return true;
  }

  static inline std::atomic<int> latest;

 private:
  static void note(int number) {
    std::signal(number, note);  // Windows forgets a handler that it has called
    latest = number;
    noted_count++;
  }

  static constexpr int numbers[] = {SIGINT, SIGTERM};
  static inline std::atomic<int> noted_count;
  const Phone& phone_;
  const std::string folder_;
  void (*before_[std::size(numbers)])(int) = {};
  int passed_on_ = 0;
};

// PROGRAM.NUMBER, so that a trace that is fetched later still gets its program's name.
std::string new_run_folder(const std::string& program) {
  std::string name = program.substr(program.rfind('/') + 1).substr(0, 100);
  std::ranges::replace_if(
      name, [](unsigned char c) { return !std::isalnum(c) && c != '-' && c != '.'; }, '_');
  return fmt::format("{}/{}{}.{:08x}", phone_runs, name.starts_with('.') || name.empty() ? "_" : "",
                     name, std::random_device()());
}

std::string launcher_script(const Arguments& arguments, const std::vector<std::string>& command,
                            const std::string& folder) {
  std::string script = fmt::format("cd {} && exec {} {} {} --buffer={}", phone_home, phone_launcher,
                                   collect::remote_run::run_command, remote_word(folder),
                                   collect::RunOptions().buffer_size);
  for (const collect::RunOption& option : collect::run_options())
    if (const std::string key(option.long_name()); key != "--output" && arguments.has(key))
      script += " " + remote_word(option.value.empty() ? key : key + "=" + arguments.get(key));
  script += " --";
  for (const std::string& word : command) script += " " + remote_word(word);
  if (script.size() > longest_remote_command)
    throw text::BadInput(fmt::format("adb takes a command of up to {} bytes, and this one has {}",
                                     longest_remote_command, script.size()));
  return script;
}

void refuse_what_phones_cannot(const Arguments& arguments, const collect::RunOptions& options) {
  for (const std::string_view other : {"--apply", "--keep-last"})
    if (arguments.has(other))
      throw text::BadInput(fmt::format(
          "{} needs the whole of clwhy beside the program, so it does not go with --adb", other));
  if (os::status_of(options.output.c_str()).kind == os::FileStatus::Kind::other)
    throw text::BadInput("with --adb, -o must name an ordinary file or a folder");
  if (options.command.size() > 2 && options.command[1] == "--" &&
      options.command[0].find('/') == std::string::npos && serial_in(arguments).empty())
    throw text::BadInput(fmt::format("a serial goes after an equals sign: --adb={}",
                                     text::shell_word(options.command[0])));
}

// Leaves nothing of a run whose trace is safely here, or that has none.
RemoteRunState collect_run(const Phone& phone, const std::string& folder, collect::TraceFile& trace,
                           const Arguments& arguments) {
  try {
    const RemoteRunState state = state_of_remote_run(phone, folder);
    if (state.has_trace)
      fetch_trace(phone, folder, trace, arguments.all("--sysroot"));
    else
      trace.discard();
    if (!state.is_growing) phone.try_script("rm -rf " + remote_word(folder));
    return state;
  } catch (const std::exception& error) {
    trace.discard();
    throw PhoneError(fmt::format("{}. The trace stays on the phone, and {} it", error.what(),
                                 fetch_advice(phone)));
  }
}

}  // namespace

int run_on_phone(const Arguments& arguments, const collect::RunOptions& options) {
  refuse_what_phones_cannot(arguments, options);
  const std::string& program = options.command[0];
  const std::string folder = new_run_folder(program);
  const std::string script = launcher_script(arguments, options.command, folder);
  const Phone phone(serial_in(arguments));
  install_on_phone(phone);

  collect::TraceFile trace(options.output, program, {program});
  os::Ending of_adb;
  {
    InterruptRelay relay(phone, folder);
    of_adb = phone.run_attached(script, [&] { return relay.pass_on(); });
  }
  os::survive_failed_writes();
  const RemoteRunState state = collect_run(phone, folder, trace, arguments);
  const bool adb_exited = of_adb.how == os::Ending::How::exited;
  if (!state.has_trace) {
    // With these, the launcher has said why.
    for (const int status : {collect::not_runnable, collect::not_found, int{bad_input}})
      if (adb_exited && of_adb.code == status) return status;
    throw PhoneError(
        fmt::format("nothing was recorded on {}: adb {}", phone.serial(), of_adb.describe()));
  }

  summarize_run(trace.path(), options, Summary::printed);
  if (!state.status && !state.is_growing)
    collect::print_message("the launcher on the phone was killed, as by a lack of memory");
  else if (of_adb.how != os::Ending::How::stopped && (!adb_exited || state.status != of_adb.code))
    collect::print_message(
        fmt::format("the connection to {} broke during the run, which sent the program SIGHUP",
                    phone.serial()));
  if (state.is_growing)
    collect::print_message(fmt::format(
        "{} on the phone. Later, {} the whole trace",
        state.status ? "processes that the program started run on" : "the program runs on",
        fetch_advice(phone)));
  // A shell ends its loop only if we die of Ctrl-C too.
  if (InterruptRelay::latest == SIGINT && state.status == 128 + SIGINT) os::die_of(SIGINT);
  return state.status.value_or(bad_input);
}

int fetch_traces_left_on_phone(const Arguments& arguments) {
  if (arguments.has("TRACE"))
    throw text::BadInput(
        "--adb fetches every trace that was left on the phone, and takes no TRACE. A serial goes "
        "after an equals sign: --adb=SERIAL");
  const Phone phone(serial_in(arguments));
  size_t fetched = 0;
  for (const std::string& name : phone.lines_of(
           fmt::format("if [ -d {0} ]; then ls {0}; fi", phone_runs), "list the traces on")) {
    if (name.empty()) continue;
    collect::TraceFile trace("", name.substr(0, name.rfind('.')), {name});
    const RemoteRunState state =
        collect_run(phone, fmt::format("{}/{}", phone_runs, name), trace, arguments);
    if (!state.has_trace) continue;
    fetched++;
    fmt::print("{}: fetched from {}{}\n", text::printable(trace.path()),
               text::printable(phone.serial()),
               state.is_growing ? ", where its run goes on and the trace stays" : "");
  }
  if (!fetched) fmt::print("no trace was left on {}\n", text::printable(phone.serial()));
  return success;
}

}  // namespace clwhy::cli
