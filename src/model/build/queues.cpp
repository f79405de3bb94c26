#include "model/build/queues.hpp"

#include <algorithm>

namespace clwhy::model::build {

Queues::State& Queues::state_of(ObjectId queue) {
  const uint32_t row = model_.objects[queue].detail;
  if (row >= states_.size()) states_.resize(model_.queues.size());
  return states_[row];
}

CommandId Queues::enqueue(const OpenCall& call, Command command) {
  const CommandId id(model_.commands.size());
  command.waits_begin = static_cast<uint32_t>(model_.wait_lists.size());
  call.for_each_listed(
      Role::waits, [&](ObjectId event) { model_.wait_lists.add(model_.command_of_event(event)); });
  const bool is_barrier = command.kind == CommandKind::barrier;
  command.awaits_all = (is_barrier || command.kind == CommandKind::marker) && !call[Role::waits];

  if (command.queue) {
    State& state = state_of(command.queue);
    const bool out_of_order = model_.queue(command.queue).out_of_order;
    command.previous = state.previous;
    if (!out_of_order || is_barrier) state.previous = id;
    if (command.awaits_all) {
      for (const CommandId earlier : state.uncovered) model_.wait_lists.add(earlier);
      state.uncovered.clear();
    }
    if (out_of_order) state.uncovered.push_back(id);
    state.unflushed.push_back(id);
  }
  model_.commands.add(command);
  if (command.blocking) {
    flush(command.queue, call.id);
    add_wait(call.id, model_.waited.add(id).index());
  }
  return id;
}

void Queues::reject(CommandId id) {
  Command& command = model_.commands[id];
  command.kind = CommandKind::rejected;
  // Other threads may have enqueued behind it while its call ran.
  for (CommandId later = id.next(); later.index() < model_.commands.size(); later = later.next())
    if (model_.commands[later].previous == id) model_.commands[later].previous = command.previous;
  if (const Wait* wait = model_.wait_of(command.call))
    model_.waits[model_.waits.id_of(*wait)].commands.size = 0;
  if (!command.queue) return;

  State& state = state_of(command.queue);
  if (state.previous == id) state.previous = command.previous;
  const auto own = std::lower_bound(state.uncovered.begin(), state.uncovered.end(), id);
  if (own != state.uncovered.end() && *own == id) state.uncovered.erase(own);
  if (command.awaits_all) {
    const auto covered = model_.wait_list(id);
    state.uncovered.insert(state.uncovered.begin(), covered.begin(), covered.end());
  }
}

void Queues::flush(ObjectId queue, CallId call) {
  if (!queue) return;
  State& state = state_of(queue);
  for (const CommandId id : state.unflushed) model_.commands[id].flushed_by = call;
  state.unflushed.clear();
}

void Queues::enter_wait(const OpenCall& call) {
  const size_t first = model_.waited.size();
  if (const ObjectId queue = call.object(Role::queue)) {
    flush(queue, call.id);
    const State& state = state_of(queue);
    for (const CommandId id : state.uncovered) model_.waited.add(id);
    if (state.uncovered.empty() && state.previous) model_.waited.add(state.previous);
  }
  call.for_each_listed(Role::waits, [&](ObjectId event) {
    const CommandId id = model_.command_of_event(event);
    flush(model_.commands[id].queue, call.id);
    model_.waited.add(id);
  });
  add_wait(call.id, first);
}

void Queues::add_wait(CallId call, size_t first_waited) {
  model_.waits.add({call,
                    {static_cast<uint32_t>(first_waited),
                     static_cast<uint32_t>(model_.waited.size() - first_waited)}});
}

void Queues::leave_wait(const OpenCall& call) {
  const Wait* wait = model_.wait_of(call.id);
  if (!wait || !wait->commands.size) return;
  const auto commands = model_.waited[wait->commands];
  for (const CommandId id : commands) complete(id, call.id);
  if (call.api() != Api::clFinish) return;
  auto& uncovered = state_of(call.object(Role::queue)).uncovered;
  uncovered.erase(uncovered.begin(),
                  std::upper_bound(uncovered.begin(), uncovered.end(), commands.back()));
}

void Queues::complete(CommandId id, CallId shown_by) {
  for (to_complete_.push_back(id); !to_complete_.empty();) {
    const CommandId next = to_complete_.back();
    to_complete_.pop_back();
    Command& command = model_.commands[next];
    if (command.completed_by || command.kind == CommandKind::user_event) continue;
    command.completed_by = shown_by;
    command.status = std::min<int8_t>(command.status, 0);
    model_.for_each_prerequisite(next, [&](CommandId earlier) { to_complete_.push_back(earlier); });
  }
}

}  // namespace clwhy::model::build
