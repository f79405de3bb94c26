#include "model/build/interpreter.hpp"

#include <algorithm>

#include "opencl/cl.hpp"

namespace clwhy::model::build {
namespace {

constexpr size_t max_idle_tickets = 4096;

CommandKind command_kind_of(Action action) {
  static_assert(static_cast<int>(Action::other_command) - static_cast<int>(Action::launch) ==
                static_cast<int>(CommandKind::other));
  return static_cast<CommandKind>(static_cast<int>(action) - static_cast<int>(Action::launch));
}

}  // namespace

void Interpreter::enter(OpenCall& call, ObjectId excused) {
  handles_.enter(call, excused);
  const Action action = call.signature().action;
  if (trace::enqueues(action)) return enter_enqueue(call);

  ObjectId subject =
      call.layout->handles.empty() ? ObjectId() : call.objects[call.layout->handles[0]];
  switch (action) {
    case Action::set_argument: launches_.enter_set_argument(call); break;
    case Action::flush: queues_.flush(subject, call.id); break;
    case Action::wait: queues_.enter_wait(call); break;
    case Action::free: subject = handles_.enter_free(call); break;
    case Action::build: creation_.add_build(call, call.object(Role::program)); break;
    case Action::release:
      if (call.api() == Api::clReleaseCommandQueue) queues_.flush(subject, call.id);
      if (call.api() == Api::clReleaseKernel && subject && model_.objects[subject].released)
        launches_.forget(subject);
      break;
    default: break;
  }
  // Those who wait for a user event may return before the call that sets it does.
  if (call.api() == Api::clSetUserEventStatus && subject) {
    Command& event = model_.commands[model_.command_of_event(subject)];
    const bool may_be_users =
        event.kind == CommandKind::user_event || event.kind == CommandKind::foreign;
    if (may_be_users && !event.completed_by) event.completed_by = call.id;
  }
  model_.calls[call.id].subject = subject.index();
}

void Interpreter::enter_enqueue(OpenCall& call) {
  Command command{call.id, call.object(Role::queue)};
  call.for_each_listed(Role::queues, [&](ObjectId queue) { command.queue = queue; });
  // A command buffer runs by default on the queue that it was made for.
  if (call.api() == Api::clEnqueueCommandBufferKHR && !command.queue && call.objects[2])
    command.queue = ObjectId(model_.objects[call.objects[2]].detail);
  command.kind = command_kind_of(call.signature().action);
  command.blocking = static_cast<uint32_t>(call[Role::blocking]) != 0;
  command.has_event = call[Role::event] != 0;
  command.is_launch = command.kind == CommandKind::launch;
  if (command.is_launch) {
    command.arguments = launches_.arguments(call);
    command.detail =
        launches_.shape(call, command.queue ? model_.queue(command.queue).device : ObjectId())
            .index();
  } else if (has_transfer(command.kind)) {
    command.detail = transfers_.enter(call).index();
  } else {
    command.arguments = launches_.listed_memories(call);
  }
  const CommandId id = queues_.enqueue(call, command);
  model_.calls[call.id].subject = id.index();
  model_.calls[call.id].has_command = true;
  note_first_uses(id);
}

void Interpreter::note_first_uses(CommandId id) {
  const auto note = [&](CommandId& first) {
    if (!first || model_.commands[first].kind == CommandKind::rejected) first = id;
  };
  if (const ShapeId shape = model_.commands[id].shape()) note(model_.shapes[shape].first);
  model_.for_each_memory(id, [&](ObjectId memory) {
    for (; memory; memory = model_.memory(memory).parent)
      note(model_.memories[model_.objects[memory].detail].first_use);
  });
}

void Interpreter::leave(OpenCall& call, const trace::Record& result) {
  handles_.leave(call, result);
  const auto status = static_cast<int32_t>(result[trace::call_return::status]);
  const bool succeeded = status == CL_SUCCESS;
  const Action action = call.signature().action;
  if (trace::enqueues(action)) return leave_enqueue(call, result);

  switch (action) {
    case Action::set_argument:
      if (succeeded) launches_.leave_set_argument(call);
      return;
    case Action::wait:
      if (succeeded || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        queues_.leave_wait(call);
      return;
    case Action::query:
      if (succeeded) leave_query(call, result[trace::call_return::value]);
      break;
    case Action::other: return leave_other(call, succeeded);
    default: break;
  }
  const ObjectId made = creation_.add_results(call, result);
  if (made) model_.calls[call.id].subject = made.index();
  if (call.api() == Api::clCloneKernel) launches_.clone(call.object(Role::kernel), made);
}

void Interpreter::leave_enqueue(OpenCall& call, const trace::Record& result) {
  namespace returned = trace::call_return;
  const CommandId id = model_.calls[call.id].command();
  const auto status = static_cast<int32_t>(result[returned::status]);
  if (status != CL_SUCCESS) return queues_.reject(id);

  Command& command = model_.commands[id];
  command.event_added = result[returned::flags] & returned::event_added;
  if (result[returned::ticket]) tickets_[result[returned::ticket]] = id;
  if (result[returned::event])
    handles_.create_event(result[returned::event], call.id,
                          command.queue ? model_.objects[command.queue].context : ObjectId(), id);
  if (command.kind == CommandKind::map)
    command.detail = transfers_.leave_map(call, command.transfer(), result).index();
  if (command.kind == CommandKind::unmap) transfers_.leave_unmap(call);
  if (command.blocking) queues_.leave_wait(call);
  // Given a callback, it leaves the freeing to that.
  if (call.api() == Api::clEnqueueSVMFree && !call[Role::notify])
    for (const Argument& pointer : model_.arguments_of(id)) handles_.free(pointer.value, call.id);
}

void Interpreter::leave_query(const OpenCall& call, uint64_t answer) {
  const ObjectId event = call.object(Role::event);
  if (!event || !call[Role::value]) return;
  const CommandId id = model_.command_of_event(event);
  const uint64_t name = call[Role::name];
  if (name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
    // The first release stored no answer that had more than 8 bytes of room and no stated size.
    if (!answer && call[Role::size] > sizeof answer && !call.at(call.index(Role::value) + 1))
      return;
    set_status(id, answer);
    if (static_cast<int32_t>(answer) <= CL_COMPLETE) queues_.complete(id, call.id);
  } else if (name >= CL_PROFILING_COMMAND_QUEUED && name <= CL_PROFILING_COMMAND_COMPLETE) {
    model_.commands[id].stamps_read |= 1U
                                       << std::min<uint64_t>(name - CL_PROFILING_COMMAND_QUEUED, 3);
    // Some drivers answer for an unfinished command, but not with its end.
    if (name >= CL_PROFILING_COMMAND_END && answer) queues_.complete(id, call.id);
  }
}

void Interpreter::leave_other(const OpenCall& call, bool succeeded) {
  if (call.api() == Api::clSetUserEventStatus && call.object(Role::event)) {
    const CommandId id = model_.command_of_event(call.object(Role::event));
    Command& event = model_.commands[id];
    // Of two threads that set it at once, the one that entered first may be the one that fails.
    if (succeeded) {
      set_status(id, call[Role::status]);
      if (event.kind == CommandKind::user_event && !event.completed_by)
        event.completed_by = call.id;
    } else if (event.completed_by == call.id && event.status > CL_COMPLETE) {
      event.completed_by = {};
    }
  } else if (call.api() == Api::clSetCommandQueueProperty && succeeded &&
             call.object(Role::queue)) {
    const uint64_t old = model_.queue(call.object(Role::queue)).flags, changed = call[Role::flags];
    creation_.set_queue_flags(call.object(Role::queue),
                              call[Role::enable] ? old | changed : old & ~changed);
  }
}

void Interpreter::set_status(CommandId id, uint64_t status) {
  int8_t& known = model_.commands[id].status;
  known = std::min(known, static_cast<int8_t>(std::clamp<int32_t>(static_cast<int32_t>(status),
                                                                  INT8_MIN, CL_QUEUED)));
}

CommandId Interpreter::command_of_ticket(uint64_t ticket) const {
  const auto found = tickets_.find(ticket);
  return found == tickets_.end() ? CommandId() : found->second;
}

void Interpreter::list_unstamped(std::vector<CommandId>& commands) const {
  for (const auto& [ticket, id] : tickets_)
    if (!model_.commands[id].stamps) commands.push_back(id);
}

CommandId Interpreter::add_stamps(const trace::Record& record) {
  using namespace trace::stamps;
  const CommandId id = command_of_ticket(record[ticket]);
  if (!id) return id;
  // A transfer's content may be identified after its stamps, if the run identifies any.
  const bool may_hash = !model_.contents.empty() || tickets_.size() < max_idle_tickets;
  if (!may_hash || !model_.commands[id].transfer()) tickets_.erase(record[ticket]);
  set_status(id, record[status]);
  if (record[error]) return id;
  const uint64_t submit = record[queued] + record[to_submit], start = submit + record[to_start];
  model_.commands[id].stamps =
      model_.stamps.add({record[queued], submit, start, start + record[to_end]});
  return id;
}

void Interpreter::add_status(const trace::Record& record) {
  if (const CommandId id = command_of_ticket(record[trace::command_status::ticket]))
    set_status(id, record[trace::command_status::status]);
}

}  // namespace clwhy::model::build
