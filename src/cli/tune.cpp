#include <fmt/core.h>

#include <cmath>

#include "cli/command.hpp"
#include "cli/option_values.hpp"
#include "cli/status_line.hpp"
#include "cli/summary.hpp"
#include "cli/tuning_output.hpp"
#include "experiment/script/from_model.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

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

tune::Request tune_request(const Arguments& arguments) {
  tune::Request request;
  request.trials = {arguments.get("--device"), text::parse_duration(arguments.get("--time", "60s")),
                    text::parse_number(arguments.get("--tolerance", "0"))};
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
  return request;
}

int run_tune(const Arguments& arguments) {
  const tune::Request request = tune_request(arguments);
  const std::optional<uint64_t> launch = launch_option(arguments);
  const model::Model model = load_trace(arguments.get("TRACE"), experiment::script_load_options());
  const auto subject = experiment::find_subject(model, arguments.get("KERNEL"), launch);
  const tune::Tuning tuning = [&] {
    StatusLine status;
    return tune::tune(subject, request, [&](const std::string& text) { status.show(text); });
  }();
  if (arguments.has("--json")) {
    fputs(tuning_json_text(subject, tuning).c_str(), stdout);
  } else {
    report::Page page(stdout);
    write_tuning(page, subject, tuning);
    page.print();
  }
  return success;
}

}  // namespace

Command tune_command() {
  return {
      "tune",
      "Find a faster way to launch a kernel, and say how far it is from the device's limits",
      "Runs one recorded launch again with other local sizes, as a main launch plus tails, with "
      "other values of BLOCK_LEN, and with your --define values. A variant counts only if its "
      "output is the same. Record with --capture, or the inputs are made up.\n\n"
      "This runs code from the trace: use it only on traces that you trust.",
      {{"TRACE", "", "A trace from `clwhy run --capture`"},
       {"KERNEL", "", "The kernel's name"},
       {"--device", "D", experiment::device_option_help},
       {"--define", "NAME=1,2,4",
        "Also build with each of these values of a macro; may be repeated", true},
       {"--launch", "N",
        "The kernel's Nth launch (default: the first of the sizes that took most time)"},
       {"--time", "DURATION", "Start no further variant after this long (default 60s)"},
       {"--tolerance", "X", "Accept floats that differ by this much, relatively, such as 1e-5"},
       {"--flops", "N",
        "The launch's floating-point operations, such as 2e9 or 2/item, in place of the "
        "count"},
       {"--bytes", "N", "The bytes that it must read and write, such as 48MiB or 12/item"},
       {"--recorded", "",
        "Try nothing; judge the recorded time by the ceilings of the device that made the trace"},
       {"--no-roofline", "", "Only try variants: count nothing, and measure no ceilings"},
       {"--remeasure", "", "Measure the device's ceilings again, though they are cached"},
       {"--json", "", "Print JSON instead, which `report --html --tuning` also takes"}},
      {"clwhy tune app.clwhy saxpy", "clwhy tune app.clwhy gemm --define TILE=8,16,32",
       "clwhy tune board.clwhy add --recorded --flops 1/item --bytes 12/item"},
      run_tune};
}

}  // namespace clwhy::cli
