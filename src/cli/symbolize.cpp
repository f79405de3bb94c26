// clwhy symbolize
#include "symbols/symbolize.hpp"

#include <fmt/core.h>

#include "cli/command.hpp"
#include "record/collect/recovery.hpp"
#include "text/units.hpp"
#include "text/words.hpp"
#include "trace/writer.hpp"

namespace clwhy::cli {
namespace {

std::string symbols_outcome(const std::string& path, const symbols::Symbolized& found) {
  std::string outcome =
      fmt::format("{}: source lines for {} of {}\n", path, text::count(found.sites_with_lines),
                  text::count(found.sites, "call site"));
  if (found.sites_with_lines == found.sites) return outcome;
  for (const symbols::MissingModule& module : found.missing)
    outcome += module.other_build.empty()
                   ? fmt::format("  {} was not found\n", module.path)
                   : fmt::format("  {} is another build than the recorded {}\n", module.other_build,
                                 module.path);
  return outcome +
         "Lines need the very binaries that ran, built with -g, or their debug files. --sysroot "
         "names a folder to search for them.\n";
}

int symbolize_traces(const Arguments& arguments) {
  for (const std::string& path : arguments.all("TRACE")) {
    const collect::Recovery state = collect::recover(path);
    if (state == collect::Recovery::being_recorded || state == collect::Recovery::program_lives)
      throw std::runtime_error(
          fmt::format("{} is unfinished, since its program is still running", path));
    const symbols::Symbolized found = symbols::symbolize(path, arguments.all("--sysroot"));
    trace::append_notes(path, found.chunks);
    fmt::print("{}", text::printable(symbols_outcome(path, found)));
  }
  return success;
}

}  // namespace

Command symbolize_command() {
  return {.name = "symbolize",
          .summary = "Add functions, files and lines to a trace from a board",
          .description =
              "`clwhy run` does this by itself. Use it on a trace that was recorded on a board or "
              "without a launcher, or after installing debug files. Build ids are checked, and "
              "nothing is downloaded.",
          .options = {{.names = "TRACE", .help = "The trace to add to", .repeats = true}},
          .examples = {"clwhy symbolize app.clwhy --sysroot build-armhf"},
          .run = symbolize_traces};
}

}  // namespace clwhy::cli
