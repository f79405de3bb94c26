// clwhy check
#include "cli/check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/option_values.hpp"
#include "cli/run.hpp"
#include "experiment/engine/driver.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"
#include "text/units.hpp"
#include "text/words.hpp"
#include "trace/faults.hpp"

namespace clwhy::cli {
namespace {

// A launch includes the build of its twin.
constexpr uint64_t check_hang_after_ns = 60'000'000'000;

uint32_t parse_checks(const Arguments& arguments) {
  namespace checks = trace::checks;
  if (!arguments.has("--only")) return checks::all;
  uint32_t bits = 0;
  for (const std::string& word : listed_words(arguments.all("--only"))) {
    const auto* known =
        std::ranges::find(checks::names, text::lower_case(word), &checks::Name::word);
    if (known == std::end(checks::names))
      throw text::BadInput(
          fmt::format("--only takes bounds, uninitialized, races, nan and host, not `{}`", word));
    bits |= known->bit;
  }
  if (!bits) throw text::BadInput("--only names no check");
  // The others keep their shadows by offsets that must be in bounds.
  return bits == checks::host ? bits : bits | checks::bounds;
}

std::string installed_file(const std::string& name) {
  std::string path = os::find_own_file(name);
  if (path.empty()) throw std::runtime_error(name + " is missing from this installation");
  return path;
}

// The program inherits these.
void set_check_variables(const Arguments& arguments, uint32_t asked) {
  namespace checks = trace::checks;
  switch_checks_on(asked);
  os::set_variable(checks::kernels_variable,
                   text::join(listed_words(arguments.all("--kernel")), ",").c_str());
  os::set_variable(checks::shadow_variable,
                   arguments.has("--shadow-limit")
                       ? std::to_string(text::parse_bytes(arguments.get("--shadow-limit"))).c_str()
                       : nullptr);
  switch_binary_caches_off();
}

int check_program(const Arguments& arguments) {
  for (const char* key : {"--device", "--timeout"})
    if (arguments.has(key))
      throw text::BadInput(fmt::format(
          "{} is for a trace: record one with `clwhy run --capture`, and check that", key));
  collect::RunOptions options;
  prepare_check(arguments, options);
  const RunOutcome outcome = record_and_summarize(options);
  if (outcome.has_errors.value_or(false)) return mismatch;
  return outcome.has_errors || outcome.status ? outcome.status : bad_input;
}

int run_check(const Arguments& arguments) {
  require_helper("`check`", "check");
  if (!arguments.values.contains("TRACE")) return check_program(arguments);
  refuse_recording_options(arguments, "--output");
  const uint32_t asked = parse_checks(arguments) & ~trace::checks::host;
  if (!asked)
    throw text::BadInput("the host check needs the program itself: `clwhy check -- PROGRAM`");
  set_check_variables(arguments, asked);
  return check_trace(arguments, asked);
}

}  // namespace

void require_helper(std::string_view what, std::string_view on_linux) {
  if (os::can_fork()) return;
  throw std::runtime_error(fmt::format(
      "{} needs the compiler helper, clwhy-kernel, which clwhy for Windows lacks. {}", what,
      on_linux.empty()
          ? "It works on Linux"
          : fmt::format("Record with `clwhy run --capture -- app.exe`, and give the trace to "
                        "`clwhy {}` on Linux",
                        on_linux)));
}

void prepare_check(const Arguments& arguments, collect::RunOptions& options) {
  options.settings.hang_after_ns = check_hang_after_ns;
  options.settings.timing = trace::process::Timing::off;
  apply_recording_options(arguments, options);
  set_check_variables(arguments, parse_checks(arguments));
}

void switch_checks_on(uint32_t checks) {
  require_helper("running changed kernels");
  os::set_variable(trace::checks::variable,
                   fmt::format("{}:{}", checks, installed_file("libclwhy-check.so")).c_str());
  os::set_variable("CLWHY_KERNEL_HELPER", installed_file("clwhy-kernel").c_str(), false);
}

Command check_command() {
  Command command{
      .name = "check",
      .summary = "Run a program or a trace with its kernels checked, and say why a result is wrong",
      .description =
          "Each kernel is swapped for a copy that checks its own accesses, on the program's own "
          "device: for bounds and alignment, reads of memory that nothing wrote, races, barriers "
          "that only some work-items reach, and the first NaN. The summary goes to stderr, and "
          "ends "
          "with what was and was not checked. clwhy exits 1 if it found an error, and otherwise as "
          "the program did. Given a trace, it replays that, which runs the code in it; on another "
          "device it also names the first launch, buffer and element that differ, and exits 1 if "
          "any does by more than rounding.",
      .options =
          {{.names = "--only",
            .value = "CHECKS",
            .help = "Some of bounds,uninitialized,races,nan,host; kernels always check bounds",
            .repeats = true},
           {.names = "--kernel",
            .value = "NAME",
            .help = "Check only this kernel",
            .repeats = true},
           {.names = "--shadow-limit",
            .value = "SIZE",
            .help = "The largest shadow to keep on the device (default: a quarter of its memory)"},
           {.names = "--device", .value = "DEVICE", .help = experiment::device_option_help},
           {.names = "--timeout",
            .value = "TIME",
            .help =
                "In a trace's replay, take a call that lasts this long for a hang (default 60s)"}},
      .examples = {"clwhy check -- ./app input.png",
                   "clwhy check --only bounds --kernel blur -- ./app",
                   "clwhy check app.clwhy --device nvidia"},
      .run = run_check,
      .takes_program = true,
      .or_trace = true};
  add_recording_options(command, {"--delay", "--duration", "--timing"});
  return command;
}

}  // namespace clwhy::cli
