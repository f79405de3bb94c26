#include <fmt/core.h>

#include "diagnose/accounting/clock_check.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose {

std::string_view key_of(ClockCheck::Fault fault) {
  static constexpr std::string_view keys[] = {"none",     "unusable",  "frozen", "wrong-rate",
                                              "too-long", "too-short", "coarse"};
  return keys[static_cast<size_t>(fault)];
}

std::string describe_fault(const model::Model& model, const ClockCheck& check) {
  using Fault = ClockCheck::Fault;
  if (check.fault == Fault::none) return "";
  const model::Command& command = model.commands[check.example];
  const model::Stamps& stamps = model.stamps[command.stamps];
  const std::string name = describe_command(model, check.example);
  const std::string share = fmt::format("{} of {}", text::count(check.faulty),
                                        text::count(check.checked, "timed command"));
  std::string example =
      fmt::format("The driver says that {} ran for {}", name,
                  text::duration(model.run_time(check.example).value_or(model::Duration())));
  if (command.completed_by)
    example += fmt::format(
        ", where the host saw {} pass from its enqueue to its completion",
        text::duration(model.calls[command.completed_by].end - model.calls[command.call].begin));
  switch (check.fault) {
    case Fault::unusable:
      return fmt::format(
          "The stamps of {} are {}: {} has START {} and END {}{}.", share,
          stamps.end < stamps.start ? "reversed" : "placeholders, not times", name, stamps.start,
          stamps.end,
          stamps.end > stamps.start
              ? ", which reads as " + text::duration(model::Duration(stamps.end - stamps.start))
              : "");
    case Fault::frozen:
      return fmt::format("The stamps stand still while the host's clock runs. {}.", example);
    case Fault::wrong_rate:
      return fmt::format("The stamps advance at {:.3g} times the rate of the host's clock.",
                         check.rate);
    case Fault::too_long:
      return fmt::format("{} ran for longer than the host's clock allows. {}.", share, example);
    case Fault::too_short: return fmt::format("{}. No device runs a kernel that fast.", example);
    default:
      return fmt::format("The stamps step by {}, so {} seem to take no time at all.",
                         text::duration(check.tick), share);
  }
}

}  // namespace clwhy::diagnose
