// clwhy run
#include "cli/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "cli/adb_run.hpp"
#include "cli/apply.hpp"
#include "cli/run_compressor.hpp"
#include "cli/run_summary.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"
#include "record/collect/recording.hpp"
#include "symbols/symbolize.hpp"
#include "text/units.hpp"
#include "text/words.hpp"
#include "trace/writer.hpp"

namespace clwhy::cli {

RunOutcome record_and_summarize(const collect::RunOptions& options, Summary summary,
                                std::optional<KeepLast> keep) {
  ThriftyCompressor compressor;
  collect::Recording recording(options, &compressor);
  std::optional<Keeper> keeper;
  if (keep) keeper.emplace(recording, *keep);
  {
    std::future<void> explaining;  // on another thread, so that draining goes on
    recording.drain_to_end([&] {
      if (!os::is_regular_file(recording.trace_path())) return;
      // It takes its turn, since a call is announced only once.
      explaining = std::async(std::launch::async, [&, earlier = std::move(explaining)] {
        if (earlier.valid()) earlier.wait();
        explain_hang(recording.trace_path(), options);
      });
    });
  }
  if (keeper) keeper->wait();
  const std::optional<bool> has_errors =
      os::is_regular_file(recording.trace_path())
          ? summarize_run(recording.trace_path(), options, summary)
          : std::nullopt;
  const std::string trace_path = recording.trace_path();
  const int status = recording.leave(
      [](const std::string& path) { trace::append_notes(path, symbols::symbolize(path).chunks); });
  return {status, has_errors, trace_path};
}

void add_recording_options(Command& command, std::initializer_list<std::string_view> left_out) {
  for (const collect::RunOption& option : collect::run_options())
    if (std::ranges::find(left_out, option.long_name()) == left_out.end())
      command.options.push_back({.names = option.names,
                                 .value = option.value,
                                 .help = option.help,
                                 .choices = option.value.find('|') == std::string_view::npos
                                                ? std::vector<std::string>()
                                                : text::split(option.value, '|')});
  command.options.push_back(
      {.names = "PROGRAM", .help = "The program and its arguments", .repeats = true});
}

void apply_recording_options(const Arguments& arguments, collect::RunOptions& options) {
  options.command = arguments.all("PROGRAM");
  for (const collect::RunOption& option : collect::run_options())
    if (arguments.values.contains(option.long_name()) && arguments.has(option.long_name()))
      option.apply(options, arguments.get(option.long_name()));
}

void refuse_recording_options(const Arguments& arguments, std::string_view allowed) {
  for (const collect::RunOption& option : collect::run_options())
    if (const std::string_view key = option.long_name();
        key != allowed && arguments.values.contains(key) && arguments.has(key))
      throw text::BadInput(fmt::format("{} is for recording a program, not for a trace", key));
}

void switch_binary_caches_off() {
  for (const auto& [name, value] : {std::pair{"PYOPENCL_NO_CACHE", "1"},
                                    {"OPENCV_OPENCL_CACHE_ENABLE", "0"},
                                    {"DISABLE_COMPILER_CACHE", "1"},
                                    {"CCACHE", "0"}})
    os::set_variable(name, value);
}

static std::optional<KeepLast> keep_last_option(const Arguments& arguments,
                                                const collect::RunOptions& options) {
  if (!arguments.has("--keep-last")) return std::nullopt;
  const KeepLast limit = KeepLast::parse(arguments.get("--keep-last"));
  for (const std::string_view other : {"--capture", "--apply"})
    if (arguments.has(other))
      throw text::BadInput(
          fmt::format("{} needs every call of the run, so --keep-last does not go with it", other));
  if (os::status_of(options.output.c_str()).kind == os::FileStatus::Kind::other)
    throw text::BadInput("--keep-last rewrites its trace, so -o must name an ordinary file");
  return limit;
}

static int run_program(const Arguments& arguments) {
  collect::RunOptions options;
  apply_recording_options(arguments, options);
  if (arguments.has("--adb")) return run_on_phone(arguments, options);
  if (arguments.has("--sysroot"))
    throw text::BadInput("--sysroot is for --adb; a program that runs here has its binaries here");
  const std::optional<KeepLast> keep = keep_last_option(arguments, options);
  // The trace grows by up to a buffer at a time.
  if (keep && keep->bytes && !arguments.has("--buffer"))
    options.buffer_size = std::clamp<uint64_t>(keep->bytes / 16, 128 << 10, options.buffer_size);
  if (!arguments.has("--apply"))
    return record_and_summarize(options, Summary::printed, keep).status;
  const AppliedTunings tunings(arguments.all("--apply"));
  const RunOutcome outcome = record_and_summarize(options);
  if (os::is_regular_file(outcome.trace)) tunings.print_summary(outcome.trace);
  return outcome.status;
}

Command run_command() {
  Command command{
      .name = "run",
      .summary = "Record a program, and explain its slow and failing OpenCL calls",
      .description =
          "The program needs no changes; built with -g, its findings have source lines. It keeps "
          "its stdin and stdout, the summary goes to stderr, and clwhy exits as the program did "
          "(128 + the signal if one ended it; 127 or 126 if it cannot be started).",
      .options = {{.names = "--apply",
                   .value = "TUNING",
                   .help = "Run the kernel that `clwhy tune --json` gave, wherever it is valid; "
                           "may be repeated",
                   .repeats = true},
                  {.names = "--keep-last",
                   .value = "TIME|SIZE",
                   .help = "Keep only the latest calls, such as 30s or 200MiB of them, with totals "
                           "and findings for the whole run"},
                  {.names = "--adb",
                   .help = "Run a program that is on an Android phone, from /data/local/tmp; "
                           "--adb=SERIAL chooses among several"},
                  {.names = "--sysroot",
                   .value = "DIR",
                   .help =
                       "With --adb, where to look for the program's unstripped binaries (default: "
                       "below this folder). May be given several times",
                   .repeats = true}},
      .examples = {"clwhy run -- ./app input.png", "clwhy run -o slow.clwhy --timing=all -- ./app",
                   "clwhy run --delay 5min --duration 10s -- ./server",
                   "clwhy run --keep-last 30s -- ./server", "mpirun -n 4 clwhy run -- ./app",
                   "clwhy run --adb -- /data/local/tmp/app"},
      .run = run_program,
      .takes_program = true};
  add_recording_options(command);
  return command;
}

}  // namespace clwhy::cli
