// clwhy run
#include <future>

#include "cli/command.hpp"
#include "cli/run_compressor.hpp"
#include "cli/run_summary.hpp"
#include "os/paths.hpp"
#include "record/collect/recording.hpp"
#include "symbols/symbolize.hpp"
#include "text/words.hpp"
#include "trace/writer.hpp"

namespace clwhy::cli {
namespace {

int record_and_summarize(const collect::RunOptions& options) {
  ThriftyCompressor compressor;
  collect::Recording recording(options, &compressor);
  {
    std::future<void> explaining;  // on another thread, so that draining goes on
    recording.drain_to_end([&] {
      if (!os::is_regular_file(recording.trace_path())) return;
      // It takes its turn, since a call is announced only once.
      explaining = std::async(std::launch::async, [&, earlier = std::move(explaining)] {
        if (earlier.valid()) earlier.wait();
        explain_hang(recording, options);
      });
    });
  }
  if (os::is_regular_file(recording.trace_path())) summarize_run(recording.trace_path(), options);
  return recording.leave(
      [](const std::string& path) { trace::append_notes(path, symbols::symbolize(path).chunks); });
}

int run_program(const Arguments& arguments) {
  collect::RunOptions options{.command = arguments.all("PROGRAM")};
  for (const collect::RunOption& option : collect::run_options())
    if (arguments.has(option.long_name())) option.apply(options, arguments.get(option.long_name()));
  return record_and_summarize(options);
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
