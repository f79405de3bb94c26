#include "diagnose/rules/stall/device_work.hpp"

#include <algorithm>

namespace clwhy::diagnose::stall {
namespace {

using namespace std::chrono_literals;
using model::CommandId;
using model::CommandKind;
using model::Duration;
using model::Time;

// How far to look among a queue's commands for one that was enqueued before a given call.
constexpr ptrdiff_t max_neighbours = 256;
// How much later than a call a command may seem to end, if it ended within it.
constexpr Duration max_clock_slack = 200us, min_clock_slack = 5us;
constexpr double inline_slack_share = 0.02, min_inline_share = 0.9;

bool is_work(CommandKind kind) { return kind <= CommandKind::fill || kind == CommandKind::other; }

}  // namespace

DeviceWork::DeviceWork(const model::Model& model) : model_(model), queues_(model.queues.size()) {
  for (const CommandId id : model.commands.ids()) {
    const model::Command& command = model.commands[id];
    if (!command.queue || command.kind == CommandKind::rejected) continue;
    QueueWork& queue = queues_[model.objects[command.queue].detail];
    const model::Call& call = model.calls[command.call];
    if (queue.commands.empty()) {
      queue.process = model.threads[call.thread].process;
      queue.first_entry = call.begin;
    }
    const auto times = model.times(id);
    const Time ended = times                  ? times->end
                       : command.completed_by ? model.calls[command.completed_by].end
                                              : model.run.end;
    queue.last_end = std::max(queue.last_end, ended);
    if (times) {
      queue.endings.push_back({times->end, id, static_cast<uint32_t>(queue.commands.size())});
      queue.timed_launches += command.is_launch;
      queue.inline_launches +=
          command.is_launch && times->end <= call.end + inline_slack_share * call.duration();
    }
    queue.commands.push_back(id);
  }
  const auto by_end = [](const Ending& a, const Ending& b) { return a.end < b.end; };
  for (QueueWork& queue : queues_)
    if (!std::is_sorted(queue.endings.begin(), queue.endings.end(), by_end))
      std::sort(queue.endings.begin(), queue.endings.end(), by_end);
}

EarlierWork DeviceWork::around(model::CallId id) const {
  const model::Call& call = model_.calls[id];
  const model::Device* own_device = call.command() ? model_.device_of(call.command()) : nullptr;
  EarlierWork found;
  for (const QueueWork& queue : queues_) {
    if (queue.process != model_.threads[call.thread].process || queue.first_entry > call.begin ||
        queue.last_end < call.begin)
      continue;
    const model::Device* device = model_.device_of(queue.commands[0]);
    if (device && (!own_device || device == own_device))
      look_at(queue, id, std::min(device->clock.error(), max_clock_slack) + min_clock_slack, found);
  }
  return found;
}

void DeviceWork::look_at(const QueueWork& queue, model::CallId id, Duration slack,
                         EarlierWork& found) const {
  const model::Call& call = model_.calls[id];
  const auto is_earlier = [&](const Ending& ending) {
    return model_.commands[ending.command].call < id;
  };
  const auto after =
      std::partition_point(queue.endings.begin(), queue.endings.end(),
                           [&](const Ending& ending) { return ending.end <= call.end + slack; });
  if (std::any_of(after, after + std::min(max_neighbours, queue.endings.end() - after), is_earlier))
    found.drained = false;
  for (auto at = after;
       at != queue.endings.begin() && after - at < max_neighbours && (--at)->end > call.begin;) {
    if (!is_earlier(*at)) continue;
    if (!found.last || at->end > found.last_end) {
      found.last = at->command;
      found.last_end = at->end;
    }
    break;
  }

  const auto own =
      std::partition_point(queue.commands.begin(), queue.commands.end(),
                           [&](CommandId command) { return model_.commands[command].call < id; });
  for (auto at = own;
       at != queue.commands.begin() && own - at < max_neighbours && !found.untimed;) {
    const model::Command& command = model_.commands[*--at];
    if (command.completed_by < id || model_.run_time(*at)) break;
    if (is_work(command.kind)) found.untimed = *at;
  }
}

size_t DeviceWork::position_of(const QueueWork& queue, CommandId command) {
  return std::lower_bound(queue.commands.begin(), queue.commands.end(), command) -
         queue.commands.begin();
}

DeviceWork::Depth DeviceWork::depth_ahead_of(CommandId id) const {
  const model::Command& command = model_.commands[id];
  const QueueWork& queue = work_of(command.queue);
  const size_t position = position_of(queue, id);
  const Time entered = model_.calls[command.call].begin;
  const auto unfinished =
      std::partition_point(queue.endings.begin(), queue.endings.end(),
                           [&](const Ending& ending) { return ending.end <= entered; });
  const auto waited_for = std::partition_point(
      queue.commands.begin(), queue.commands.end(),
      [&](CommandId earlier) { return model_.commands[earlier].completed_by < command.call; });
  size_t finished = std::min<size_t>(position, waited_for - queue.commands.begin());
  if (unfinished != queue.endings.begin())
    finished = std::clamp<size_t>(unfinished[-1].position + 1, finished, position);

  Depth depth{0, position - finished};
  if (unfinished == queue.endings.end()) return depth;
  // Out of order, one straggler says nothing of the others: count those that have ended instead.
  const size_t oldest =
      model_.queue(command.queue).out_of_order
          ? (unfinished - queue.endings.begin()) + (queue.commands.size() - queue.endings.size())
          : unfinished->position;
  depth.at_least = position - std::min(position, oldest);
  depth.at_most = std::max(depth.at_most, depth.at_least);
  return depth;
}

CommandId DeviceWork::later_on_queue(CommandId command, size_t places) const {
  const QueueWork& queue = work_of(model_.commands[command].queue);
  const size_t position = position_of(queue, command) + places;
  return position < queue.commands.size() ? queue.commands[position] : CommandId();
}

size_t DeviceWork::added_events_ahead_of(CommandId command, size_t count) const {
  const QueueWork& queue = work_of(model_.commands[command].queue);
  const size_t position = position_of(queue, command);
  const auto ahead = std::span(queue.commands).first(position).last(std::min(position, count));
  return std::count_if(ahead.begin(), ahead.end(),
                       [&](CommandId id) { return model_.commands[id].event_added; });
}

bool DeviceWork::runs_inline(model::ObjectId id) const {
  const QueueWork& queue = work_of(id);
  return queue.timed_launches && static_cast<double>(queue.inline_launches) >=
                                     min_inline_share * static_cast<double>(queue.timed_launches);
}

}  // namespace clwhy::diagnose::stall
