#include <fmt/core.h>

#include "diagnose/rules/waste/waste.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::waste {

const Rule small_transfers = {
    "small-transfers", "Data moves in many small pieces",
    "Every transfer has a fixed cost of several microseconds, in which a link could move tens of "
    "kilobytes. Sending rows or records one by one spends nearly all its time on that.\n\n"
    "The evidence is bursts of 16 or more transfers on one queue, in one direction, each of 16 KiB "
    "or less, with no launch and no long pause between them; and 32 or more at one place in all. "
    "The saving leaves one transfer of each burst."};

namespace {

constexpr size_t shortest_burst = 16, fewest_pieces = 32;

// Moving the very same bytes again is polling if it reads, and measuring if it is timed.
bool continues(const Model& model, CommandId last, CommandId id) {
  const Command& command = model.commands[id];
  const bool again = model.transfer_of(last)->src == model.transfer_of(id)->src;
  return model.commands[last].kind == command.kind &&
         !(again && (command.kind == CommandKind::read || command.stamps_read)) &&
         model.call_of(id).begin - model.call_of(last).end < 20ms;
}

void describe_pieces(const Model& model, Finding& finding, const Occurrence& worst, size_t burst) {
  uint64_t bytes = 0;
  for (const Occurrence& each : finding.occurrences)
    bytes += model.transfer_of(each.command)->bytes();
  const uint64_t mean = bytes / finding.occurrences.size();
  const Duration each = finding.cost / finding.count;
  finding.confidence = Confidence::certain;
  finding.headline =
      fmt::format("{} of about {} each took {}",
                  text::count(finding.count, kind_name(model.commands[worst.command].kind)),
                  text::bytes(mean), text::duration(finding.cost));
  finding.explanation = fmt::format(
      "They come up to {} in a row, with no launch between. At {} each, nearly all of it fixed "
      "cost, they move {}.",
      text::count(burst), text::duration(each), text::bandwidth(mean, each));
  finding.remedy =
      "gather the pieces in one host array and move it at once; for strided data, use the Rect "
      "form of the call.";
  const Device* device = model.device_of(worst.command);
  const bool clwhy_timed = !model.queue(model.commands[worst.command].queue).profiling &&
                           model.commands[finding.occurrences.front().command].stamps;
  if (device && !device->is_cpu && clwhy_timed)
    finding.gain = "Timing can nearly double that fixed cost on a GPU: check with --timing=off.";
  finding.evidence = {{"mean_bytes", static_cast<int64_t>(mean)},
                      {"mean_transfer_ns", each},
                      {"burst", static_cast<int64_t>(burst)}};
}

void close_burst(const Graph& graph, Folder& folder, std::vector<CommandId>& burst) {
  const Model& model = graph.model;
  if (burst.size() >= shortest_burst) {
    // The one that stays keeps the burst's wait for earlier work.
    const CommandId kept = model.commands[burst.front()].blocking ? burst.front() : burst.back();
    for (const CommandId id : burst)
      folder.add(small_transfers,
                 id == kept ? Occurrence{model.commands[id].call, id}
                            : Occurrence{model.commands[id].call,
                                         id,
                                         {},
                                         time_taken(graph, id),
                                         Change::call_removed},
                 [&model, size = burst.size()](Finding& finding, const Occurrence& worst) {
                   describe_pieces(model, finding, worst, size);
                 });
  }
  burst.clear();
}

}  // namespace

bool is_small_transfer(const Model& model, CommandId id) {
  constexpr uint64_t largest_small = 16 << 10;
  const CommandKind kind = model.commands[id].kind;
  if (kind != CommandKind::read && kind != CommandKind::write && kind != CommandKind::copy)
    return false;
  const auto transfer = model.transfer_of(id);
  return transfer && transfer->bytes() <= largest_small;
}

void find_small_transfers(const Graph& graph, std::vector<Finding>& findings) {
  const Model& model = graph.model;
  Folder folder(model);
  std::vector<std::vector<CommandId>> bursts(model.queues.size());
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    if (!command.queue || !occupies_device(command.kind)) continue;
    std::vector<CommandId>& burst = bursts[model.objects[command.queue].detail];
    const bool small = is_small_transfer(model, id);
    if (!burst.empty() && !(small && continues(model, burst.back(), id)))
      close_burst(graph, folder, burst);
    if (small) burst.push_back(id);
  }
  for (auto& burst : bursts) close_burst(graph, folder, burst);
  folder.finish(findings);
  std::erase_if(findings, [](const Finding& finding) {
    return finding.rule == small_transfers.id && finding.count < fewest_pieces;
  });
}

}  // namespace clwhy::diagnose::waste
