// clwhy run
#include <fmt/core.h>

#include <csignal>
#include <future>

#include "cli/command.hpp"
#include "cli/run_compressor.hpp"
#include "cli/status_line.hpp"
#include "cli/summary.hpp"
#include "collect/failure.hpp"
#include "collect/files.hpp"
#include "collect/hints.hpp"
#include "collect/recording.hpp"
#include "symbols/symbolize.hpp"
#include "text/words.hpp"
#include "trace/writer.hpp"

namespace clwhy::cli {
namespace {

void print_run_problem(std::string_view message) {
  fprintf(stderr, "clwhy: %s\n", text::printable(message).c_str());
}

// Whatever goes wrong on our side, the exit status stays the program's.
template <class Step>
void attempt_run_step(Step step) {
  try {
    step();
  } catch (const std::exception& error) {
    print_run_problem(error.what());
  }
}

// Tells whether the program came as far as a device.
struct RunActivity : trace::Sink {
  void on_record(const trace::Record& record) override {
    made_calls |= record.kind >= trace::Kind::first_call;
    found_device |= record.kind == trace::Kind::property &&
                    record[trace::property::type] == static_cast<uint64_t>(trace::Type::device);
    has_hint |= record.kind == trace::Kind::fact && record.payload.text(trace::fact::key) == "hint";
  }
  bool made_calls = false, found_device = false, has_hint = false;
};

void add_symbols_and_hint(const std::string& path, const collect::RunOptions& options) {
  RunActivity activity;
  StatusLine status;
  const auto quiet_until = std::chrono::steady_clock::now() + std::chrono::milliseconds(400);
  const auto show_progress = [&](double fraction) {
    if (std::chrono::steady_clock::now() > quiet_until)
      status.show(fmt::format("finding call sites: {:.0f}%", fraction * 100));
  };
  std::vector<std::string> chunks = symbols::symbolize(path, {}, &activity, show_progress).chunks;
  // Starting the drivers takes a while, so it waits for a run that leaves a question.
  if (!activity.found_device && !activity.has_hint) {
    const std::string hint =
        options.settings.delay_ns || options.settings.duration_ns
            ? "Only the time that --delay and --duration select was recorded."
            : collect::hint_for_idle_run(collect::take_inventory(), activity.made_calls);
    trace::ChunkBuilder chunk;
    chunk.add(trace::Kind::fact, 0, {}, {{trace::fact::key, "hint"}, {trace::fact::value, hint}});
    chunks.emplace_back(chunk.bytes());
  }
  trace::append_notes(path, chunks);
}

void explain_hang(collect::Recording& recording, uint64_t limit_ns) {
  attempt_run_step([&] {
    for (const std::string& chunk : symbols::symbolize(recording.trace_path()).chunks)
      recording.add_notes(chunk);
    print_hang(recording.trace_path(), std::chrono::nanoseconds(limit_ns));
  });
}

void record_and_summarize(collect::Recording& recording, const collect::RunOptions& options) {
  const std::string& path = recording.trace_path();
  const bool is_readable = collect::is_regular_file(path);
  {
    std::future<void> explaining;  // on another thread, so that draining goes on
    recording.drain_to_end([&] {
      const bool is_busy = explaining.valid() && explaining.wait_for(std::chrono::seconds(0)) !=
                                                     std::future_status::ready;
      if (is_readable && !is_busy)
        explaining = std::async(std::launch::async, explain_hang, std::ref(recording),
                                options.settings.hang_after_ns);
    });
  }
  // A closed stderr or a limit on file sizes must not become our exit status.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  if (const int error = recording.write_error())
    print_run_problem(fmt::format("{} is incomplete: {}", path, strerror(error)));
  if (!is_readable) return;
  attempt_run_step([&] { add_symbols_and_hint(path, options); });
  attempt_run_step([&] { print_run_summary(path); });
}

int run_program(const Arguments& arguments) {
  collect::RunOptions options{.command = arguments.all("PROGRAM")};
  for (const collect::RunOption& option : collect::run_options())
    if (arguments.has(option.long_name())) option.apply(options, arguments.get(option.long_name()));
  ThriftyCompressor compressor;
  try {
    collect::Recording recording(options, &compressor);
    record_and_summarize(recording, options);
    return recording.wait_for_exit();
  } catch (const collect::CannotStart& error) {
    print_run_problem(error.what());
    return error.status;
  }
}

}  // namespace

Command run_command() {
  Command command{
      .name = "run",
      .summary = "Record a program, and explain its slow and failing OpenCL calls",
      .description =
          "The program needs no changes; built with -g, its findings have source lines. It keeps "
          "its stdin and stdout, the summary goes to stderr, and clwhy exits as the program did "
          "(128 + the signal if one ended it; 127 or 126 if it cannot be started).",
      .examples = {"clwhy run -- ./app input.png", "clwhy run -o slow.clwhy --timing=all -- ./app",
                   "clwhy run --delay 5min --duration 10s -- ./server",
                   "mpirun -n 4 clwhy run -- ./app"},
      .run = run_program,
      .takes_program = true};
  for (const collect::RunOption& option : collect::run_options())
    command.options.push_back({.names = option.names,
                               .value = option.value,
                               .help = option.help,
                               .choices = option.value.find('|') == std::string_view::npos
                                              ? std::vector<std::string>()
                                              : text::split(option.value, '|')});
  command.options.push_back(
      {.names = "PROGRAM", .help = "The program and its arguments", .repeats = true});
  return command;
}

}  // namespace clwhy::cli
