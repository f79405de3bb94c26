#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/timing/timing.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::timing {

const Rule bad_timestamps{
    .id = "bad-timestamps",
    .symptom = "The driver's event times cannot be right",
    .background =
        "A command cannot start before its enqueue, nor end after the wait that saw it complete, "
        "so the host's clock bounds every timestamp. Some drivers fail this test while answering "
        "CL_SUCCESS. They give zeros, constants, an END before the START, or a clock in other "
        "units. Others tick too coarsely for short kernels. Mesa 22.3's rusticl is one that "
        "fails.\n\n"
        "When most of a device's timestamps are wrong, clwhy uses none of them, and estimates the "
        "kernels' times from the host's waits.",
    .fix = "Time such a device on the host, with many launches between two calls of clFinish.",
    .limits =
        "Timestamps that are wrong but stay within the host's bounds pass. Many drivers give zeros "
        "for markers and migrations, which is reported only if the program reads them.",
    .evidence =
        "`fault` is `unusable`, `frozen`, `wrong-rate`, `too-long`, `too-short` or `coarse`.",
    .example = "example-performance bad-timestamps",
    .remedy = Remedy::fix_timing,
    .pattern = true};

namespace {

using Fault = ClockCheck::Fault;

void describe_clock(const Model& model, Finding& finding, const ClockCheck& check) {
  const bool coarse = check.fault == Fault::coarse;
  finding.count = check.covered_faulty;
  finding.confidence = Confidence::certain;
  // A program is not misled by times that it does not read; the example is one that it read, if
  // any.
  const bool read = check.trusted() && !coarse
                        ? model.commands[check.example].stamps_read != 0
                        : std::any_of(model.commands.begin(), model.commands.end(),
                                      [](const Command& command) { return command.stamps_read; });
  finding.severity = read ? Severity::warning : Severity::note;
  finding.minor = !read && check.trusted() && !coarse;
  finding.headline = fmt::format("The event times of {} {}", model.device(check.device).name,
                                 coarse            ? "are too coarse for its kernels"
                                 : check.trusted() ? "are sometimes wrong"
                                                   : "cannot be trusted");
  finding.explanation = describe_fault(model, check);
  if (!check.trusted())
    finding.explanation += " Device times here are estimates from the host's waits.";
  finding.remedy = "time on the host: run many launches between two calls of clFinish, and divide.";
  finding.evidence = {{"fault", std::string(key_of(check.fault))},
                      {"commands_checked", static_cast<int64_t>(check.checked)},
                      {"tick_ns", check.tick}};
}

// The first of the stamps that the program read which is no time, by its place in the order.
std::optional<size_t> meaningless_reading(const Model& model, const Command& command) {
  if (!command.stamps_read || !command.stamps) return std::nullopt;
  const Stamps& stamps = model.stamps[command.stamps];
  const bool usable[] = {stamps.queued != 0, stamps.submit != 0, stamps.usable(), stamps.usable()};
  for (size_t i = 0; i < std::size(usable); i++)
    if (command.stamps_read >> i & 1 && !usable[i]) return i;
  return std::nullopt;
}

void describe_unusable_reading(const Model& model, Finding& finding, const Occurrence& worst) {
  const Stamps& stamps = model.stamps[model.commands[worst.command].stamps];
  finding.confidence = Confidence::certain;
  finding.headline = fmt::format("The program read meaningless times for {}",
                                 describe_command(model, worst.command));
  const size_t stamp = meaningless_reading(model, model.commands[worst.command]).value_or(0);
  finding.explanation =
      stamp < 2 ? fmt::format("The driver answered CL_SUCCESS, with 0 for {}.",
                              stamp ? "SUBMIT" : "QUEUED")
                : fmt::format("The driver answered CL_SUCCESS, with START {} and END {}.",
                              stamps.start, stamps.end);
  finding.remedy =
      "read the events of the kernels and transfers themselves, or use the host's clock.";
  finding.evidence = {{"fault", std::string(key_of(Fault::unusable))}};
}

}  // namespace

void find_bad_timestamps(Inquiry& inquiry) {
  const Graph& graph = inquiry.graph;
  const Model& model = graph.model;
  for (const ClockCheck& check : graph.schedule.clocks)
    if (check.fault != Fault::none && check.covered_faulty)
      inquiry.groups.add_now(
          bad_timestamps, {inquiry.readings.of(check.example), check.example},
          [&model, &check](Finding& finding, const Occurrence&) {
            describe_clock(model, finding, check);
          },
          model.number_of(check.device));

  for (const CommandId id : model.commands.ids()) {
    if (!meaningless_reading(model, model.commands[id])) continue;
    const auto device = device_index(model, id);
    if (!device || graph.schedule.clocks[*device].fault != Fault::none) continue;
    inquiry.groups.add(bad_timestamps, {inquiry.readings.of(id), id},
                       [&model](Finding& finding, const Occurrence& worst) {
                         describe_unusable_reading(model, finding, worst);
                       });
  }
}

}  // namespace clwhy::diagnose::timing
