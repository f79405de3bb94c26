#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/timing/timing.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::timing {

const Rule partial_timing{
    .id = "partial-timing",
    .symptom = "The program times one command, while others do most of the work",
    .background =
        "An event's START and END cover its own command alone. A library that runs several kernels "
        "usually returns the event of the last, which may be a small final step. Timing that event "
        "makes the operation look many times faster than it is.",
    .fix =
        "Add up the times of all the events, or time the operation on the host between two calls "
        "of clFinish.",
    .limits =
        "It sees only the times that you take with clGetEventProfilingInfo. To check a stopwatch, "
        "use `clwhy explain TRACE KERNEL --measured TIME`. Untimed uploads and downloads do not "
        "count, since programs leave those out on purpose.",
    .example = "example-performance partial-timing",
    .remedy = Remedy::fix_timing,
    .pattern = true,
    .repro = {.queries = true}};

namespace {

// The unread commands must run this long, and this many times as long as those read.
constexpr Duration min_missed = 20us;
constexpr double min_missed_ratio = 1.5;

// Consecutive commands of one thread that the same call showed complete.
struct Batch {
  CallId wait;
  CommandId timed, longest_unread;
  Duration read{};
  // Unread time before the first reading, between readings, and since the last.
  Duration before{}, between{}, since{};
  uint32_t readings = 0, unread_commands = 0;
  bool brackets = false;  // it read a marker, or half a command: it times a span

  // Two readings may be the ends of one span.
  Duration missed() const { return before + since + (readings > 2 ? between : 0ns); }
};

// For each shape, a few of the launches whose stamps the program read, no two alike.
class Samples {
 public:
  explicit Samples(const Model& model) : model_(model) {
    constexpr size_t most_kept = 8;
    for (const CommandId id : model.commands.ids()) {
      if (!model.commands[id].stamps_read || !model.commands[id].shape()) continue;
      std::vector<CommandId>& kept = read_[model.commands[id].shape()];
      if (kept.size() < most_kept && !include_one_like(id)) kept.push_back(id);
    }
  }

  bool empty() const { return read_.empty(); }
  bool include_one_like(CommandId id) const {
    const auto kept = read_.find(model_.commands[id].shape());
    return kept != read_.end() &&
           std::any_of(kept->second.begin(), kept->second.end(),
                       [&](CommandId other) { return are_alike(model_, id, other); });
  }

 private:
  const Model& model_;
  std::unordered_map<ShapeId, std::vector<CommandId>> read_;
};

void add_to_batch(const Graph& graph, Batch& batch, CommandId id) {
  const Command& command = graph.model.commands[id];
  const Duration run = graph.schedule[id].run();
  if (command.stamps_read) {
    batch.brackets |= !occupies_device(command.kind) ||
                      (command.stamps_read & read_start_and_end) != read_start_and_end;
    (batch.readings++ ? batch.between : batch.before) += std::exchange(batch.since, {});
    batch.read += run;
    if (command.is_launch) batch.timed = id;
  } else if (command.kind == CommandKind::launch || command.kind == CommandKind::copy ||
             command.kind == CommandKind::fill) {
    batch.since += run;
    batch.unread_commands++;
    if (!batch.longest_unread || run > graph.schedule[batch.longest_unread].run())
      batch.longest_unread = id;
  }
}

void describe_partial(const Model& model, Finding& finding, const Batch& batch) {
  const Duration all = batch.read + batch.missed();
  // Other launches of the same kernel and size may be a warm-up; the passes of a reduction are not.
  const bool same_shape =
      model.commands[batch.timed].shape() == model.commands[batch.longest_unread].shape();
  finding.severity = same_shape ? Severity::note : Severity::warning;
  finding.confidence = same_shape ? Confidence::possible : Confidence::likely;
  finding.headline =
      fmt::format("The program times {}, which is {} of the work that it waited for",
                  describe_command(model, batch.timed), text::percent(1.0 * batch.read / all));
  finding.explanation = fmt::format(
      "The stamps that it read cover {}. The same wait covered {} that it did not read, and that "
      "ran for {}; the longest was {} ({}).",
      text::duration(batch.read), text::count(batch.unread_commands, "other command"),
      text::duration(batch.missed()), describe_command(model, batch.longest_unread),
      describe_site(model, model.commands[batch.longest_unread].call));
  finding.remedy =
      "add up the events of all the commands. If a library hides them, time the whole operation "
      "on the host, from after one clFinish to after another.";
  finding.evidence = {{"timed_ns", batch.read},
                      {"untimed_ns", batch.missed()},
                      {"untimed_commands", static_cast<int64_t>(batch.unread_commands)}};
  if (const Function* function = model.function_of(batch.longest_unread))
    if (std::find(finding.kernels.begin(), finding.kernels.end(), function->name) ==
        finding.kernels.end())
      finding.kernels.push_back(function->name);
}

}  // namespace

void find_partial_timings(Inquiry& inquiry) {
  const Graph& graph = inquiry.graph;
  const Model& model = graph.model;
  const Samples samples(model);
  if (samples.empty()) return;
  const auto close = [&](const Batch& batch) {
    if (!batch.wait || !batch.timed || batch.brackets || !graph.schedule.measured(batch.timed))
      return;
    if (batch.missed() < min_missed_ratio * batch.read || batch.missed() < min_missed) return;
    // One of many launches alike is a fair sample.
    if (samples.include_one_like(batch.longest_unread)) return;
    if (is_librarys_reading(model, inquiry.readings.of(batch.timed))) return;
    inquiry.groups.add(
        partial_timing,
        {inquiry.readings.of(batch.timed), batch.timed, batch.longest_unread, batch.missed()},
        [&model, batch](Finding& finding, const Occurrence&) {
          describe_partial(model, finding, batch);
        });
  };
  std::vector<Batch> batches(model.threads.size());
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    if (!command.queue || command.kind == CommandKind::rejected) continue;
    Batch& batch = batches[model.calls[command.call].thread.index()];
    if (batch.wait != command.completed_by) close(std::exchange(batch, {command.completed_by}));
    add_to_batch(graph, batch, id);
  }
  for (const Batch& batch : batches) close(batch);
}

}  // namespace clwhy::diagnose::timing
