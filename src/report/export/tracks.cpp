#include "report/export/tracks.hpp"

#include <algorithm>

namespace clwhy::report {
namespace {

// Turns changes, in any order, into the running total.
void accumulate_steps(std::vector<Counter::Step>& steps) {
  std::stable_sort(steps.begin(), steps.end(),
                   [](const auto& a, const auto& b) { return a.time < b.time; });
  size_t kept = 0;
  int64_t total = 0;
  for (const Counter::Step step : steps) {
    total += step.value;
    if (kept && steps[kept - 1].time == step.time) kept--;
    steps[kept++] = {step.time, total};
  }
  steps.resize(kept);
}

}  // namespace

LanePacker::Place LanePacker::place(model::Time begin, model::Time end) {
  for (; !taken_.empty() && taken_.top().first <= begin; taken_.pop())
    free_.push(taken_.top().second);
  if (free_.empty() && lanes_ < limit_) free_.push(lanes_++);
  const Place found{free_.empty() ? taken_.top().second : free_.top(), !free_.empty()};
  if (found.fits) {
    free_.pop();
  } else {
    end = std::max(end, taken_.top().first);
    taken_.pop();
  }
  taken_.emplace(end, found.lane);
  return found;
}

std::optional<uint32_t> queue_index(const model::Model& model, model::CommandId id) {
  const model::Command& command = model.commands[id];
  if (!command.queue || !command.call || command.kind == model::CommandKind::rejected ||
      model.objects[command.queue].type != model::Type::queue)
    return std::nullopt;
  return model.objects[command.queue].detail;
}

std::vector<Counter> queue_depths(const model::Model& model, const diagnose::Schedule& schedule) {
  std::vector<Counter> depths(model.queues.size());
  for (const model::CommandId id : model.commands.ids()) {
    const auto queue = queue_index(model, id);
    if (!queue) continue;
    Counter& depth = depths[*queue];
    const model::Time begin = model.call_of(id).begin;
    depth.estimated |= !schedule.measured(id);
    depth.steps.push_back({begin, 1});
    if (seen_to_finish(model, id)) depth.steps.push_back({std::max(begin, schedule[id].end), -1});
  }
  for (Counter& depth : depths) accumulate_steps(depth.steps);
  return depths;
}

bool seen_to_finish(const model::Model& model, model::CommandId id) {
  const model::Command& command = model.commands[id];
  return command.stamps || command.completed_by || command.status <= 0;
}

Counter device_memory(const model::Model& model) {
  Counter bytes;
  for (const model::Memory& memory : model.memories) {
    const model::Object& object = model.objects[memory.object];
    if (memory.parent || memory.form == model::Memory::Form::usm_host) continue;
    const auto size = static_cast<int64_t>(std::min(memory.size, uint64_t{1} << 48));
    bytes.steps.push_back({object.created ? model.calls[object.created].end : model::Time{}, size});
    if (object.released) bytes.steps.push_back({model.calls[object.released].end, -size});
  }
  accumulate_steps(bytes.steps);
  return bytes;
}

}  // namespace clwhy::report
