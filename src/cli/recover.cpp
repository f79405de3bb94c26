// clwhy recover
#include "cli/recover.hpp"

#include <fmt/core.h>

#include "cli/command.hpp"
#include "collect/recovery.hpp"
#include "symbols/symbolize.hpp"
#include "text/words.hpp"
#include "trace/writer.hpp"

namespace clwhy::cli {
namespace {

using collect::Recovery;

void print_recovery(FILE* to, const std::string& path, std::string_view outcome) {
  fmt::print(to, "{}\n", text::printable(fmt::format("{}: {}", path, outcome)));
}

int recover_traces(const Arguments& arguments) {
  for (const std::string& path : arguments.all("TRACE")) {
    const Recovery outcome = collect::recover(path);
    // Also where there was no pool: a later run may have emptied it into the trace.
    const auto symbols = symbols::symbolize(path).chunks;
    if (outcome == Recovery::recovered || outcome == Recovery::no_pool)
      trace::append_notes(path, symbols);
    print_recovery(stdout, path, collect::describe(outcome));
  }
  return success;
}

}  // namespace

void recover_if_cut_off(const std::string& trace_path) {
  try {
    if (collect::recover(trace_path) != Recovery::recovered) return;
    print_recovery(stderr, trace_path, collect::describe(Recovery::recovered));
    trace::append_notes(trace_path, symbols::symbolize(trace_path).chunks);
  } catch (const std::exception& error) {
    print_recovery(stderr, "clwhy", error.what());
  }
}

Command recover_command() {
  return {.name = "recover",
          .summary = "Finish a trace whose recording was killed",
          .description =
              "If clwhy itself is killed, the last records are still in shared memory, until the "
              "machine restarts. This adds them to the trace. Every command that reads a trace "
              "does the same, so it is needed only before copying the trace to another machine.",
          .options = {{.names = "TRACE", .help = "An unfinished trace", .repeats = true}},
          .examples = {"clwhy recover app.clwhy"},
          .run = recover_traces};
}

}  // namespace clwhy::cli
