#include <fmt/core.h>

#include <cmath>

#include "cli/check.hpp"
#include "cli/command.hpp"
#include "cli/option_values.hpp"
#include "cli/status_line.hpp"
#include "cli/summary.hpp"
#include "cli/tuning_output.hpp"
#include "experiment/script/from_model.hpp"
#include "text/units.hpp"
#include "text/words.hpp"
#include "tune/checked_run.hpp"

namespace clwhy::cli {
namespace {

std::optional<tune::Amount> amount_option(const Arguments& arguments, std::string_view key) {
  if (!arguments.has(key)) return std::nullopt;
  const std::string typed = arguments.get(key);
  const size_t slash = typed.find('/');
  if (slash != std::string::npos && text::lower_case(text::trim(typed.substr(slash + 1))) != "item")
    throw text::BadInput(fmt::format("{} `{}` is not a value like 2e9 or 12/item", key, typed));
  const std::string number = typed.substr(0, slash);
  return tune::Amount{key == "--bytes" ? static_cast<double>(text::parse_bytes(number))
                                       : text::parse_number(number),
                      slash != std::string::npos};
}

void share_time(tune::Request& request, model::Duration time) {
  using namespace std::chrono_literals;
  const model::Duration now = experiment::steady_now();
  request.trials.stop_at = request.trials.give_up_at =
      now + time - std::min<model::Duration>(time / 20, 1s);
  // Less than a second is too short for a build, and asks for the recorded launch alone.
  if (time < 1s || request.recorded_only) request.trials.give_up_at = now + 30min;
}

// Null if the option was not given. Before the work, so that a bad path costs no time.
std::unique_ptr<report::OutputFile> output_option(const Arguments& arguments,
                                                  std::string_view key) {
  return arguments.has(key) ? open_output(arguments, arguments.get(key)) : nullptr;
}

tune::Request tune_request(const Arguments& arguments) {
  tune::Request request;
  request.trials = {.device = arguments.get("--device"),
                    .tolerance = text::parse_number(arguments.get("--tolerance", "0")),
                    .rewrite = !arguments.has("--no-rewrite"),
                    .switch_checks_on = switch_checks_on};
  for (const std::string& typed : arguments.all("--define"))
    request.choices.push_back(tune::parse_choice(typed));
  request.flops = amount_option(arguments, "--flops");
  request.bytes = amount_option(arguments, "--bytes");
  request.recorded_only = arguments.has("--recorded");
  request.remeasure = arguments.has("--remeasure");
  request.roofline = !arguments.has("--no-roofline");
  if (request.recorded_only && !request.roofline)
    throw text::BadInput("--recorded and --no-roofline together leave nothing to do");
  if (request.recorded_only && !request.choices.empty())
    throw text::BadInput("--recorded tries no variants, so --define does not go with it");
  if (request.recorded_only && arguments.has("--patch"))
    throw text::BadInput("--recorded tries no variants, so --patch does not go with it");
  if (arguments.has("--json") && arguments.get("--patch") == "-")
    throw text::BadInput("--json and --patch cannot both go to standard output");
  share_time(request, text::parse_duration(arguments.get("--time", "60s")));
  return request;
}

int run_tune(const Arguments& arguments) {
  require_helper("`tune`", "tune");
  if (tune::perform_checked_run_if_asked()) return success;
  const tune::Request request = tune_request(arguments);
  const std::optional<uint64_t> launch = launch_option(arguments);
  const model::Model model = load_trace(arguments.get("TRACE"), experiment::script_load_options());
  const auto subject = experiment::find_subject(model, arguments.get("KERNEL"), launch);
  const auto json_file = output_option(arguments, "--output"),
             patch_file = output_option(arguments, "--patch");
  const tune::Tuning tuning = [&] {
    StatusLine status;
    return tune::tune(subject, request, [&](const std::string& text) { status.show(text); });
  }();
  if (json_file) json_file->write(tuning_json_text(subject, tuning)), json_file->commit();
  // Also without a gain, so that no patch of an earlier run is left to be taken for this one's.
  if (patch_file) patch_file->write(patch_file_text(subject, tuning)), patch_file->commit();
  if (arguments.get("--output") == "-" || arguments.get("--patch") == "-") return success;
  if (arguments.has("--json")) {
    fputs(tuning_json_text(subject, tuning).c_str(), stdout);
  } else {
    report::Page page(stdout);
    write_tuning(page, subject, tuning, {arguments.get("--output"), arguments.get("--patch")});
    page.print();
  }
  return success;
}

}  // namespace

Command tune_command() {
  return {
      "tune",
      "Rewrite a kernel and its launch to run faster, with the gain measured and checked",
      "Runs one recorded launch again with other local sizes and macros, and with the kernel "
      "rewritten: private sums, vector types, several work-items in one, and more. A rewrite is "
      "tried only where the source shows it to be valid, and counts only if its output is the "
      "same. It also says how far the kernel is from the device's limits. Record with --capture, "
      "or the inputs are made up.\n\n"
      "This runs code from the trace: use it only on traces that you trust.",
      {{"TRACE", "", "A trace from `clwhy run --capture`"},
       {"KERNEL", "", "The kernel's name"},
       {"--device", "D", experiment::device_option_help},
       {"--define", "NAME=1,2,4",
        "Also build with each of these values of a macro; may be repeated", true},
       {"--launch", "N",
        "The kernel's Nth launch (default: the first of the sizes that took most time)"},
       {"--time", "DURATION", "The most that the whole command may take (default 60s)"},
       {"--patch", "FILE", "Write the change to the kernel as a unified diff"},
       {"-o,--output", "FILE", "Also write the JSON to a file, which `run --apply` takes"},
       {"--no-rewrite", "", "Only try sizes and macros"},
       {"--tolerance", "X",
        "Accept floats that differ by this much, relatively, such as 1e-5, and try faster maths"},
       {"--flops", "N",
        "The launch's floating-point operations, such as 2e9 or 2/item, in place of the "
        "count"},
       {"--bytes", "N", "The bytes that it must read and write, such as 48MiB or 12/item"},
       {"--recorded", "",
        "Try nothing; judge the recorded time by the ceilings of the device that made the trace"},
       {"--no-roofline", "", "Only try variants: count nothing, and measure no ceilings"},
       {"--remeasure", "", "Measure the device's ceilings again, though they are cached"},
       {"--json", "", "Print JSON instead, which `run --apply` and `report --tuning` take"}},
      {"clwhy tune app.clwhy gemm --patch gemm.patch -o gemm.json",
       "clwhy tune app.clwhy gemm --define TILE=8,16,32",
       "clwhy tune board.clwhy add --recorded --flops 1/item --bytes 12/item"},
      run_tune};
}

}  // namespace clwhy::cli
