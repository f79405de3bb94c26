#pragma once

#include "launch/state.hpp"

namespace clwhy::detail {

void flush_queue_of(const EventState& event);

/// Whether the library has ever failed a user event, or wrapped one that the program may fail.
/// Until then no condition's status needs to be checked.
extern std::atomic<bool> events_may_fail;

/// Says which condition, if any, is of another context than the queue.
std::optional<std::string> foreign_condition(const QueueState& queue, const EventList& conditions);

Event make_event(const std::shared_ptr<QueueState>& queue, Handle<cl_event> event,
                 const Place& place);

/// The conditions and the event of one enqueue call. Conditions are checked here, before the driver
/// sees them, and the other queues that they come from are flushed.
class Command {
 public:
  /// `action` completes the sentence of any error: "cannot read a buffer".
  Command(const std::shared_ptr<QueueState>& queue, const EventList& conditions,
          const char* action);
  Command(const Queue& queue, const EventList& conditions, const char* action)
      : Command(Internals::share(queue), conditions, action) {}

  /// The handle of memory that the command uses, which must be of the queue's context.
  cl_mem use(MemoryState& memory) const;
  cl_mem use(const Shared<MemoryState>& memory) const { return use(state_of(memory)); }

  /// Calls `function(queue, arguments..., count, wait list, event)`, and throws if it fails.
  template <class Function, class... Arguments>
  Event enqueue(Function function, Arguments... arguments) {
    cl_event event = nullptr;
    const auto call = [&] { return function(queue(), arguments..., count(), list(), &event); };
    check(queue_->context->with_room(call), action_);
    return enqueued(Handle(event));
  }

  /// Counts the command, once the driver has taken it. The Event is empty if `event` is null.
  Event enqueued(Handle<cl_event> event);
  /// The same for a blocking call that has returned.
  void ended();

  Event marker();
  /// A command that does nothing, and completes when any other with these conditions could start.
  /// Out of order, that is not after all earlier commands, as it can be for a marker.
  Event turn();
  Event barrier();
  /// The event of a command with nothing to do, which still follows its conditions.
  Event no_work();

  /// Throws an error of the library's own finding.
  [[noreturn]] void refuse(cl_int code, const std::string& reason) const {
    fail(code, action_, reason);
  }

  cl_command_queue queue() const { return queue_->handle.get(); }
  const DeviceFacts& device() const { return queue_->context->device; }
  cl_uint count() const { return count_; }
  const cl_event* list() const {
    return count_ == 0 ? nullptr : many_.empty() ? few_.data() : many_.data();
  }

 private:
  Place count_command();

  const std::shared_ptr<QueueState>& queue_;
  const EventList& conditions_;
  const char* action_;
  std::uint64_t follows_;
  cl_uint count_ = 0;
  std::array<cl_event, 8> few_;
  std::vector<cl_event> many_;
};

}  // namespace clwhy::detail
