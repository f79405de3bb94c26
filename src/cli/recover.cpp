// clwhy recover
#include <fmt/core.h>

#include "cli/adb_run.hpp"
#include "cli/command.hpp"
#include "diagnose/long/analysis.hpp"
#include "record/collect/recovery.hpp"
#include "symbols/symbolize.hpp"
#include "text/units.hpp"
#include "text/words.hpp"
#include "trace/writer.hpp"

namespace clwhy::cli {
namespace {

using collect::Recovery;

int recover_traces(const Arguments& arguments) {
  if (arguments.has("--adb")) return fetch_traces_left_on_phone(arguments);
  if (!arguments.has("TRACE"))
    throw text::BadInput("TRACE is required; see `clwhy recover --help`");
  for (const std::string& path : arguments.all("TRACE")) {
    const Recovery outcome = collect::recover(path);
    // Also where there was no pool: a later run may have emptied it into the trace.
    model::Loader loader(path, {});
    if (outcome == Recovery::recovered || outcome == Recovery::no_pool) {
      diagnose::add_checkpoints(loader);
      trace::append_notes(path, symbols::symbolize(path, arguments.all("--sysroot")).chunks);
    }
    fmt::print("{}: {}\n", text::printable(path), collect::describe(outcome));
  }
  return success;
}

}  // namespace

Command recover_command() {
  return {.name = "recover",
          .summary = "Finish a trace whose recording was killed",
          .description =
              "If clwhy itself is killed, the last records are still in shared memory, until the "
              "machine restarts. This adds them to the trace. Every command that reads a trace "
              "does the same, so it is needed only before copying the trace to another machine. It "
              "also adds the checkpoints that a long trace lacks, with which a part of it opens at "
              "once.",
          .options =
              {{.names = "TRACE", .help = "An unfinished trace", .repeats = true, .optional = true},
               {.names = "--adb",
                .help = "Fetch the traces that `run --adb` left on a phone into this folder; "
                        "--adb=SERIAL chooses among several"}},
          .examples = {"clwhy recover app.clwhy", "clwhy recover --adb"},
          .run = recover_traces};
}

}  // namespace clwhy::cli
