#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "diagnose/rules/waste/waste.hpp"
#include "diagnose/what_if/savings.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::waste {

const Rule small_transfers{
    .id = "small-transfers",
    .symptom = "Data moves in many small pieces",
    .background =
        "Every transfer has a fixed cost of several microseconds, in which the link could move "
        "tens of kilobytes. Sending rows or records one by one spends nearly all its time on that.",
    .fix =
        "Gather the pieces and move them at once, or use a call such as clEnqueueWriteBufferRect.",
    .limits =
        "Maps, and repeated reads of one place, are left alone. On a GPU under `--timing=all` it "
        "predicts no gain, because timing nearly doubles the cost of a small transfer.",
    .example = "example-performance small-transfers",
    .remedy = Remedy::batch,
    .pattern = true,
    .waste = true,
    .min_count = 32};

namespace {

constexpr size_t shortest_burst = 16, shortest_in_one_buffer = 8;
constexpr uint64_t largest_small = 16 << 10;
constexpr Duration max_pause_in_burst = 20ms;

// Moving the very same bytes again is polling if it reads, and measuring if it is timed.
bool continues(const Model& model, CommandId last, CommandId id) {
  const Command& command = model.commands[id];
  const Transfer before = *model.transfer_of(last), now = *model.transfer_of(id);
  const bool again = command.kind == CommandKind::read ? before.src == now.src
                                                       : command.stamps_read && before == now;
  return !again && model.call_of(id).begin - model.call_of(last).end < max_pause_in_burst;
}

void describe_pieces(const Model& model, Finding& finding, const Occurrence& worst, size_t burst) {
  uint64_t bytes = 0;
  for (const Occurrence& each : finding.occurrences)
    bytes += model.transfer_of(each.command)->bytes();
  const uint64_t mean = bytes / finding.occurrences.size();
  const Duration each = finding.cost / finding.count;
  finding.confidence = Confidence::certain;
  finding.headline = fmt::format("{} of about {} each took {}",
                                 count_in_words(kind_name(model.commands[worst.command].kind)),
                                 text::bytes(mean), cost_in_words);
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
  if (device && !device->is_cpu && clwhy_timed) {
    finding.gain = "On some GPUs, timing adds to that fixed cost: check with --timing=off.";
    if (model.run.fact("timing") == "all")
      finding.gain =
          std::string(not_predicted) + "--timing=all can double that fixed cost on a GPU.";
  }
  finding.evidence = {{"mean_bytes", static_cast<int64_t>(mean)},
                      {"mean_transfer_ns", each},
                      {"burst", static_cast<int64_t>(burst)}};
}

// Pieces of one buffer are easily joined; a few of different buffers are just a kernel's inputs.
bool is_worth_joining(const Model& model, const std::vector<CommandId>& burst) {
  if (burst.size() >= shortest_burst) return true;
  if (burst.size() < shortest_in_one_buffer) return false;
  const Transfer first = *model.transfer_of(burst.front());
  return std::all_of(burst.begin(), burst.end(), [&](CommandId id) {
    const Transfer piece = *model.transfer_of(id);
    return piece.src.memory == first.src.memory && piece.dst.memory == first.dst.memory;
  });
}

void close_burst(const Graph& graph, FindingGroups& groups, std::vector<CommandId>& burst) {
  const Model& model = graph.model;
  if (is_worth_joining(model, burst)) {
    // The one that stays keeps the burst's wait for earlier work.
    const CommandId kept = model.commands[burst.front()].blocking ? burst.front() : burst.back();
    for (const CommandId id : burst)
      groups.add(small_transfers,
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
  const CommandKind kind = model.commands[id].kind;
  if (kind != CommandKind::read && kind != CommandKind::write && kind != CommandKind::copy)
    return false;
  const auto transfer = model.transfer_of(id);
  return transfer && transfer->bytes() <= largest_small;
}

void find_small_transfers(const Graph& graph, std::vector<Finding>& findings) {
  const Model& model = graph.model;
  FindingGroups groups(model);
  // By queue, of reads, writes and copies: a loop that reads and writes back each piece has two.
  std::vector<std::array<std::vector<CommandId>, 3>> bursts(model.queues.size());
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    if (!command.queue || !occupies_device(command.kind)) continue;
    auto& open = bursts[model.objects[command.queue].detail];
    if (!is_small_transfer(model, id)) {
      for (auto& burst : open)
        if (!burst.empty()) close_burst(graph, groups, burst);
      continue;
    }
    auto& burst = open[command.kind == CommandKind::read    ? 0
                       : command.kind == CommandKind::write ? 1
                                                            : 2];
    if (!burst.empty() && !continues(model, burst.back(), id)) close_burst(graph, groups, burst);
    burst.push_back(id);
  }
  for (auto& open : bursts)
    for (auto& burst : open) close_burst(graph, groups, burst);
  groups.finish(findings);
}

}  // namespace clwhy::diagnose::waste
