#include "launch/command.hpp"

namespace clwhy::detail {

std::atomic<bool> user_event_failed{false};

void flush_queue_of(const EventState& event) {
  // A queue that is gone was flushed by its release.
  if (const auto queue = event.queue.lock())
    check(clFlush(queue->handle.get()), "cannot flush a queue");
}

std::optional<std::string> foreign_condition(const QueueState& queue, const EventList& conditions) {
  for (auto at = conditions.begin(); at != conditions.end(); ++at) {
    if (state_of(*at).context == queue.context->handle.get()) continue;
    return "condition " + std::to_string(at - conditions.begin()) +
           " is an event of another context; wait for it on the host instead";
  }
  return std::nullopt;
}

Event note_enqueued(const std::shared_ptr<QueueState>& queue, Handle<cl_event> event) {
  // No locked instruction, which would wait for the driver's writes to reach the device. A count
  // that two threads lose can only make a deferred release come early.
  const std::uint64_t position = queue->enqueued.load(std::memory_order_relaxed) + 1;
  queue->enqueued.store(position, std::memory_order_relaxed);
  if (!event.get()) return {};
  auto state = std::make_shared<EventState>();
  state->handle = std::move(event);
  state->context = queue->context->handle.get();
  state->queue = queue;
  state->queue_handle = queue->handle.get();
  state->position = position;
  return Internals::make<Event>(std::move(state));
}

Command::Command(const std::shared_ptr<QueueState>& queue, const EventList& conditions,
                 const char* action)
    : queue_(queue), action_(action) {
  if (const auto reason = foreign_condition(*queue, conditions))
    refuse(CL_INVALID_CONTEXT, *reason);
  if (conditions.size() > few_.size()) many_.resize(conditions.size());
  cl_event* const handles = many_.empty() ? few_.data() : many_.data();
  const EventState* flushed = nullptr;
  for (const Event& condition : conditions) {
    const EventState& event = state_of(condition);
    const bool elsewhere = event.queue_handle && event.queue_handle != this->queue();
    if (elsewhere &&
        !(flushed && flushed->queue_handle == event.queue_handle && !flushed->queue.expired())) {
      flush_queue_of(event);
      flushed = &event;
    }
    // Given one that has failed already, some drivers hang, and others run the command.
    if (user_event_failed.load(std::memory_order_relaxed) && condition.status() == Status::failed) {
      refuse(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
             "condition " + std::to_string(count_) + " has failed");
    }
    handles[count_++] = event.handle.get();
  }
}

cl_mem Command::use(MemoryState& memory) const {
  if (memory.context->handle.get() != queue_->context->handle.get()) {
    refuse(CL_INVALID_CONTEXT, "the buffer or image belongs to another context than the queue");
  }
  memory.used_on(*queue_);
  return memory.handle.get();
}

Event Command::marker() {
#if CLWHY_LINKS_OPENCL_1_2
  if (device().has_1_2) return enqueue(clEnqueueMarkerWithWaitList);
#endif
  if (count_) check(clEnqueueWaitForEvents(queue(), count_, list()), action_);
  cl_event event = nullptr;
  check(clEnqueueMarker(queue(), &event), action_);
  return note_enqueued(queue_, Handle(event));
}

Event Command::barrier() {
#if CLWHY_LINKS_OPENCL_1_2
  if (device().has_1_2) return enqueue(clEnqueueBarrierWithWaitList);
#endif
  // With conditions, OpenCL 1.1's marker already holds back what follows.
  if (count_ == 0) check(clEnqueueBarrier(queue()), action_);
  return marker();
}

Event Command::no_work() {
  Event event = marker();
  state_of(event).no_work = true;
  return event;
}

}  // namespace clwhy::detail
