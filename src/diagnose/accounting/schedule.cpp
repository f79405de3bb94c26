#include "diagnose/accounting/schedule.hpp"

#include <algorithm>
#include <bit>

#include "diagnose/accounting/graph.hpp"
#include "diagnose/statistics.hpp"

namespace clwhy::diagnose {
namespace {

using namespace model;
using namespace std::chrono_literals;

// Assumed where the trace has no measurement of its own.
constexpr Duration assumed_wake = 5us, assumed_turnaround = 1500ns;
constexpr Duration longest_time_off_core = 20ms;
constexpr uint64_t assumed_bytes_per_ns = 10;

// The median of the last three runs of like commands: it follows changes, but not one outlier.
class RecentRuns {
 public:
  void add(Duration run) {
    const auto ns = static_cast<float>(run.count());
    runs_ = runs_[0] < 0 ? std::array{ns, ns, ns} : std::array{runs_[1], runs_[2], ns};
  }
  std::optional<Duration> typical() const {
    if (runs_[0] < 0) return std::nullopt;
    const auto [low, high] = std::minmax(runs_[0], runs_[1]);
    return Duration(static_cast<int64_t>(std::clamp(runs_[2], low, high)));
  }

 private:
  std::array<float, 3> runs_{-1, -1, -1};
};

class Placer {
 public:
  Placer(const Model& model, Schedule& schedule)
      : model_(model),
        schedule_(schedule),
        recent_(model.shapes.size() + transfer_classes),
        awaited_(model.commands.size()),
        settled_(model.commands.size()) {}

  void place_all() {
    mark_awaited();
    bool any_estimate = false;
    for (const CommandId id : model_.commands.ids()) {
      if (!model_.commands[id].queue || model_.commands[id].kind == CommandKind::rejected) {
        place_off_queue(id);
      } else if (const auto times = trusted_times(id)) {
        place_measured(id, *times);
      } else {
        place_estimated(id);
        any_estimate = true;
      }
    }
    if (!any_estimate) return;
    extend_unfinished();
    restore_order();
  }

 private:
  // An untimed command is expected to run for `base`, and takes any further time by its weight.
  struct Guess {
    Duration base{};
    double weight = 0;
  };
  static constexpr size_t size_classes = 65, transfer_classes = 8 * size_classes;

  Schedule::Span& span(CommandId id) { return schedule_.spans[id.index()]; }

  std::optional<Times> trusted_times(CommandId id) const {
    if (!trusted_run_time(model_, schedule_.clocks, id)) return std::nullopt;
    const std::optional<Times> times = model_.times(id);
    // NVIDIA gives a migration no QUEUED, and the START and END of some earlier command.
    const bool stale = times && !times->stages_known &&
                       model_.commands[id].kind > CommandKind::fill &&
                       model_.commands[id].kind != CommandKind::other;
    return stale ? std::nullopt : times;
  }

  // A wait that blocked tells when its last command ended.
  void mark_awaited() {
    for (const Wait& wait : model_.waits) {
      CommandId last;
      for (const CommandId id : model_.waited[wait.commands])
        if (id && model_.commands[id].completed_by == wait.call && (!last || id > last)) last = id;
      if (last) awaited_[last.index()] = true;
    }
  }

  Time earliest(CommandId id) const {
    Time time = model_.call_of(id).begin;
    model_.for_each_prerequisite(
        id, [&](CommandId other) { time = std::max(time, schedule_[other].end); });
    return time;
  }
  Time handed_over(CommandId id) const {
    const Call& call = model_.call_of(id);
    return model_.commands[id].blocking ? call.begin : call.end;
  }
  Time deadline(CommandId id) const {
    const CallId seen = model_.commands[id].completed_by;
    return seen ? model_.calls[seen].end : model_.run.end;
  }

  RecentRuns* recent_runs(CommandId id) {
    const Command& command = model_.commands[id];
    if (command.shape()) return &recent_[transfer_classes + command.shape().index()];
    const auto transfer = model_.transfer_of(id);
    if (!transfer || !has_transfer(command.kind)) return nullptr;
    return &recent_[static_cast<size_t>(command.kind) * size_classes +
                    std::bit_width(transfer->bytes())];
  }

  Guess guess(CommandId id) {
    const CommandKind kind = model_.commands[id].kind;
    if (open_ended_ && part_of(kind) == Part::kernels) return {.weight = 1};
    if (const RecentRuns* recent = recent_runs(id))
      if (const auto run = recent->typical()) return {*run};
    if (!occupies_device(kind)) return {};
    if (part_of(kind) == Part::kernels) return {.weight = 1};
    const auto transfer = kind < CommandKind::map ? model_.transfer_of(id) : std::nullopt;
    return {Duration(transfer ? transfer->bytes() / assumed_bytes_per_ns : 0), 1e-3};
  }

  void place_off_queue(CommandId id) {
    const Command& command = model_.commands[id];
    Time time = model_.call_of(id).begin;
    if (command.kind == CommandKind::user_event)
      time = command.completed_by ? model_.calls[command.completed_by].begin : model_.run.end;
    span(id) = {time, time};
    settled_[id.index()] = true;
  }

  void place_measured(CommandId id, const Times& times) {
    const Time latest = deadline(id);
    const Time start = std::min(times.end, latest) - times.run();
    if (const CommandId before = unsettled_work(id))
      spread_chain(before, std::max(start, model_.call_of(id).begin), handed_over(id));
    put(id, std::max(start, earliest(id)), times.run(), latest);
    schedule_.measured_commands[id.index()] = settled_[id.index()] = true;
    if (RecentRuns* recent = recent_runs(id)) recent->add(times.run());
  }

  void place_estimated(CommandId id) {
    const Time latest = deadline(id);
    put(id, std::max(earliest(id), std::min(handed_over(id), latest)), guess(id).base, latest);
    settled_[id.index()] = model_.commands[id].is_retired;
    if (!awaited_[id.index()] || settled_[id.index()]) return;
    const Call& wait = model_.calls[model_.commands[id].completed_by];
    spread_chain(id, wait.end - std::min(assumed_wake, wait.duration() / 4), wait.begin);
  }

  void put(CommandId id, Time start, Duration run, Time latest) {
    span(id) = {start, std::max(start, std::min(start + run, latest))};
  }

  CommandId unsettled_prerequisite(CommandId id) const {
    CommandId latest;
    model_.for_each_prerequisite(id, [&](CommandId other) {
      if (!settled_[other.index()] && (!latest || other > latest)) latest = other;
    });
    return latest;
  }

  // As above, but none if only markers and barriers lie between it and settled commands. Those take
  // no time, so a delay after them is the command's own.
  CommandId unsettled_work(CommandId id) {
    const CommandId latest = unsettled_prerequisite(id);
    for (CommandId at = latest; at; at = unsettled_prerequisite(at))
      if (occupies_device(model_.commands[at].kind)) return latest;
    for (CommandId at = latest; at; at = unsettled_prerequisite(at)) settled_[at.index()] = true;
    return {};
  }

  // Something waited for `last` from `since` until `until`. Spreads it and the untimed commands
  // that led to it evenly, so that they end then if the wait was long enough to mean that.
  void spread_chain(CommandId last, Time until, Time since) {
    chain_.clear();
    Duration bases{};
    double weights = 0, per_weight = 1e30, per_command = 1e30;
    for (CommandId id = last; id && deadline(id) >= until; id = unsettled_prerequisite(id)) {
      chain_.push_back(id);
      const Guess expected = guess(id);
      bases += expected.base;
      weights += expected.weight;
      const auto slack = static_cast<double>(std::max(until - span(id).start - bases, 0ns).count());
      if (weights > 0) per_weight = std::min(per_weight, slack / weights);
      per_command = std::min(per_command, slack / static_cast<double>(chain_.size()));
    }
    if (chain_.empty()) return;
    // In a queue that is backed up, the wait lasts at least one command's turn.
    const Duration blocked = std::max(until - since, 0ns);
    const bool was_running = blocked >= Model::slow_call + guess(last).base;
    const auto turn = static_cast<double>(blocked.count());
    const Duration extra(weights > 0 ? 0 : static_cast<int64_t>(std::min(per_command, turn)));
    // Beyond a pause, it is the commands that took longer; but a CPU's worker may lose its core.
    const Device* device = model_.device_of(last);
    const Duration lost = device && device->is_cpu ? longest_time_off_core : 0ns;
    const Duration pause =
        std::min(extra, Model::slow_call + lost / static_cast<int64_t>(chain_.size()));
    for (auto id = chain_.rbegin(); id != chain_.rend(); ++id) {
      const Guess expected = guess(*id);
      const double share = expected.weight > 0 ? expected.weight * per_weight : 0;
      const Duration grown(static_cast<int64_t>(was_running ? share : std::min(share, turn)));
      const Time floor = earliest(*id);
      const Time start = std::min(std::max(floor, handed_over(*id)) + pause, until);
      put(*id, std::max(start, floor), expected.base + grown + extra - pause, until);
      settled_[id->index()] = true;
    }
  }

  // The launches behind a wait that never returned ran until the end, however short they used to
  // be.
  void extend_unfinished() {
    open_ended_ = true;
    for (const CallId id : model_.unreturned_calls) {
      const Wait* wait = model_.wait_of(id);
      const CommandId last = wait ? Graph(model_, schedule_).last_to_end(*wait) : CommandId();
      if (last && !settled_[last.index()])
        spread_chain(last, model_.calls[id].end, model_.calls[id].begin);
    }
  }

  // Spreading one chain may have moved a prerequisite of another.
  void restore_order() {
    for (const CommandId id : model_.commands.ids()) {
      if (!model_.commands[id].queue) continue;
      model_.for_each_prerequisite(id, [&](CommandId other) {
        if (span(other).end <= span(id).start) return;
        if (schedule_.measured(id) && !schedule_.measured(other))
          span(other).end = std::max(span(other).start, span(id).start);
        span(id).start = std::max(span(id).start, span(other).end);
        span(id).end = std::max(span(id).end, span(id).start);
      });
    }
  }

  const Model& model_;
  Schedule& schedule_;
  std::vector<RecentRuns> recent_;
  std::vector<bool> awaited_, settled_;
  std::vector<CommandId> chain_;
  bool open_ended_ = false;
};

void order_by_start(Schedule& schedule) {
  const auto& spans = schedule.spans;
  if (std::is_sorted(spans.begin(), spans.end(),
                     [](const auto& a, const auto& b) { return a.start < b.start; }))
    return;
  schedule.start_order.reserve(spans.size());
  for (size_t i = 0; i < spans.size(); i++) schedule.start_order.emplace_back(i);
  std::stable_sort(schedule.start_order.begin(), schedule.start_order.end(),
                   [&](CommandId a, CommandId b) { return schedule[a].start < schedule[b].start; });
}

// Finds who waited for a device rather than for a prerequisite, and how fast each device turns
// from one command to the next.
void study_devices(const Model& model, Schedule& schedule) {
  constexpr size_t enough_pauses = 4096;
  const Graph graph(model, schedule);
  std::vector<CommandId> holders(model.devices.size());
  std::vector<std::vector<Duration>> pauses(model.devices.size());
  for (size_t n = 0; n < model.commands.size(); n++) {
    const CommandId id = schedule.nth_to_start(n);
    if (!schedule.measured(id) || !occupies_device(model.commands[id].kind)) continue;
    const auto device = device_index(model, id);
    if (!device) continue;
    CommandId& holder = holders[*device];
    const bool follows = holder && schedule[holder].end <= schedule[id].start;
    if (follows && holder != model.commands[id].previous) {
      const Duration gained = schedule[holder].end - graph.readiness_if_flushed(id).time;
      // Floods from several queues interleave by the million; only real hold-ups are kept.
      if (gained > 20us) schedule.rivals.emplace(id, holder);
    } else if (follows && pauses[*device].size() < enough_pauses &&
               graph.released(id) < schedule[holder].start) {
      pauses[*device].push_back(schedule[id].start - schedule[holder].end);
    }
    if (!holder || schedule[id].end > schedule[holder].end) holder = id;
  }
  for (auto& samples : pauses)
    schedule.turnarounds.push_back(samples.size() >= 8 ? spread_of(samples).median
                                                       : assumed_turnaround);
}

}  // namespace

Schedule schedule_commands(const Model& model) {
  Schedule schedule;
  schedule.clocks = check_clocks(model);
  schedule.spans.resize(model.commands.size());
  schedule.measured_commands.resize(model.commands.size());
  Placer(model, schedule).place_all();
  order_by_start(schedule);
  study_devices(model, schedule);
  return schedule;
}

}  // namespace clwhy::diagnose
