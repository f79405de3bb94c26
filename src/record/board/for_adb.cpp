#include "record/board/for_adb.hpp"

#include <cstdio>

#include "os/clock.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"
#include "record/collect/recording.hpp"
#include "record/collect/recovery.hpp"
#include "record/collect/remote_run.hpp"

namespace clwhy::board {
namespace {

namespace remote = collect::remote_run;

constexpr uint64_t poll_interval_ns = 20'000'000;
// A launcher that has just lost its connection waits 2 s for the program's children.
constexpr int polls_for_a_status = 200, polls_after_a_status = 15;

void check_program_on_phone(const std::string& name) {
  const bool is_missing =
      name.find('/') != std::string::npos ? !os::exists(name) : os::find_on_path(name).empty();
  if (is_missing && !os::exists(name))
    throw collect::CannotStart(name, "the phone has no such program; `adb push` copies one there",
                               collect::not_found);
  // Android's linker would end it, over a preload that it cannot load.
  if (os::obstacle_in(collect::find_program(name)) == os::Obstacle::other_architecture)
    throw collect::CannotStart(name, "it is a 32-bit program, or one for another processor",
                               collect::not_runnable);
}

bool is_locked(const std::string& path) {
  const os::File file = os::File::open(path.c_str(), os::File::Mode::read);
  return file && !file.try_lock(os::File::Lock::shared);
}

}  // namespace

int run_for_adb(const std::string& folder, collect::RunOptions options) {
  check_program_on_phone(options.command[0]);
  os::make_folders(folder);
  const os::File launcher =
      os::File::open((folder + remote::launcher_file).c_str(), os::File::Mode::create_new);
  if (!launcher) os::fail("cannot write in " + folder + " on the phone");
  launcher.lock();
  options.output = folder + remote::trace_file;
  collect::Recording recording(options, nullptr);
  launcher.write(std::to_string(os::process_id()));  // only now would a signal reach the program
  recording.drain_to_end([] {
    collect::print_message(
        "a call has not returned. The program is left running; Ctrl-C ends it and explains that "
        "call.");
  });
  if (recording.is_program_running())
    collect::print_message(
        "the trace is finished, and the program runs on. Ctrl-C ends it; `clwhy recover --adb` "
        "fetches the trace without that.");
  os::replace_file(folder + remote::status_file, std::to_string(recording.wait_for_exit()));
  return recording.leave();
}

int print_state_for_adb(const std::string& folder) {
  const std::string trace = folder + remote::trace_file, status = folder + remote::status_file;
  const std::string launcher = folder + remote::launcher_file;
  for (int polls = 0; is_locked(launcher) &&
                      polls < (os::exists(status) ? polls_after_a_status : polls_for_a_status);
       polls++)
    os::sleep_ns(poll_interval_ns);
  const bool is_growing =
      is_locked(launcher) || collect::recover(trace) == collect::Recovery::program_lives;
  const char* unless_growing = os::exists(trace) ? remote::finished : remote::no_trace;
  printf("%s %s\n", is_growing ? remote::growing : unless_growing,
         os::read_file(status).value_or("").c_str());
  return 0;
}

}  // namespace clwhy::board
