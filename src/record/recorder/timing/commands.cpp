#include "record/recorder/timing/commands.hpp"

#include <cstdlib>
#include <new>
#include <utility>

namespace clwhy::recorder {
namespace {

// The shared count moves once for this many commands of a queue, so that threads rarely meet there.
constexpr uint64_t commands_per_batch = 64;
constexpr int32_t most_command_batches = 2048;
Relaxed<int32_t> command_batches;

struct EventBucket {
  SpinLock lock;
  Command* first;
};
EventBucket shared_events[8192];
Relaxed<bool> any_event_shared;

// A held event's command, with its bucket locked.
class SharedEvent {
 public:
  explicit SharedEvent(cl_event event)
      : bucket_(shared_events[mix(0, to_word(event)) % std::size(shared_events)]),
        locked_(bucket_.lock),
        link_(&bucket_.first) {
    while (*link_ && (*link_)->event != event) link_ = &(*link_)->next_shared;
  }

  Command* command() const { return *link_; }
  void add(Command* command) {
    command->next_shared = *link_;
    *link_ = command;
  }
  void remove() { *link_ = (*link_)->next_shared; }

 private:
  EventBucket& bucket_;
  Locked locked_;
  Command** link_;
};

// False if the program's extra release took the reference meanwhile.
bool stop_sharing(Command* command) {
  SharedEvent shared(command->event);
  if (shared.command() != command) return false;
  shared.remove();
  return true;
}

Command* take_command(Queue& queue) {
  if (!queue.spares) return static_cast<Command*>(std::malloc(sizeof(Command)));
  queue.spare_count--;
  return std::exchange(queue.spares, queue.spares->next);
}

}  // namespace

bool has_room_for_command(const Queue& queue) {
  return command_batches < most_command_batches || queue.backlog() < commands_per_batch;
}

void track_command(const Call& call, cl_event event, bool is_shared) {
  const CommandTiming& timing = call.timing;
  Queue& queue = *timing.queue;
  if (is_shared && call.library->call<Api::clRetainEvent>(event) != CL_SUCCESS) return;
  queue.arrivals_lock.lock();
  Command* command = take_command(queue);
  if (!command) {
    queue.arrivals_lock.unlock();
    return void(call.library->call<Api::clReleaseEvent>(event));
  }
  new (command) Command{.queue = &queue,
                        .event = event,
                        .ticket = timing.ticket,
                        .number = queue.enqueued + 1,
                        .enqueued_at = call.returned,
                        .shape = timing.shape,
                        .shape_tag = timing.shape_tag,
                        .program_references = 1,
                        .reported_status = INT8_MAX,
                        .is_shared = is_shared};
  if (is_shared) {
    if (!any_event_shared) any_event_shared = true;
    SharedEvent(event).add(command);
  }
  queue.enqueued = command->number;
  if (command->number % commands_per_batch == 0) command_batches.add(1);
  (queue.arrivals.first ? queue.arrivals.last->next : queue.arrivals.first) = command;
  queue.arrivals.last = command;
  queue.arrivals_lock.unlock();
}

void release_event_of(Command& command) {
  const Library& library = *command.queue->library;
  if (!command.is_shared || stop_sharing(&command))
    library.call<Api::clReleaseEvent>(command.event);
}

void retire_commands(Queue& queue, Command* first, uint64_t count) {
  constexpr uint32_t most_spares = 256;
  const uint64_t before = queue.retired;
  queue.retired = before + count;
  if (const uint64_t batches = (before + count) / commands_per_batch - before / commands_per_batch)
    command_batches.add(-static_cast<int32_t>(batches));
  {
    const Locked locked(queue.arrivals_lock);
    for (; first && queue.spare_count < most_spares; queue.spare_count++) {
      Command* spare = std::exchange(first, first->next);
      spare->next = std::exchange(queue.spares, spare);
    }
  }
  while (first) std::free(std::exchange(first, first->next));
}

bool is_event_held(cl_event event) { return any_event_shared && SharedEvent(event).command(); }

void note_event_retained(cl_event event) {
  const SharedEvent shared(event);
  if (Command* command = shared.command()) command->program_references++;
}

void note_event_released(cl_event event) {
  const Library* library = nullptr;
  {
    SharedEvent shared(event);
    Command* command = shared.command();
    if (!command || command->program_references-- > 0) return;
    command->is_abandoned = true;
    library = command->queue->library;
    shared.remove();
  }
  library->call<Api::clReleaseEvent>(event);
}

Queue* note_event_awaited(cl_event event) {
  const SharedEvent shared(event);
  const Command* command = shared.command();
  if (!command) return nullptr;
  if (command->queue->flushed < command->number) command->queue->flushed = command->number;
  return command->queue;
}

// The parent times its own commands. The child's copies of their events stay held.
void reset_commands_after_fork() {
  if (any_event_shared) wipe(shared_events);
  command_batches = 0;
  reset_queues_after_fork();
}

}  // namespace clwhy::recorder
