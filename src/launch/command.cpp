#include "launch/command.hpp"

namespace clwhy::detail {

std::atomic<bool> events_may_fail{false};

void flush_queue_of(const EventState& event) {
  // A queue that is gone was flushed by its release.
  if (const auto queue = event.queue()) check(clFlush(queue->handle.get()), "cannot flush a queue");
}

std::optional<std::string> foreign_condition(const QueueState& queue, const EventList& conditions) {
  for (auto at = conditions.begin(); at != conditions.end(); ++at) {
    if (state_of(*at).context == queue.context->handle.get()) continue;
    return "condition " + std::to_string(at - conditions.begin()) +
           " is an event of another context; wait for it on the host instead";
  }
  return std::nullopt;
}

Event make_event(const std::shared_ptr<QueueState>& queue, Handle<cl_event> event,
                 const Place& place) {
  auto state = std::make_shared<EventState>();
  state->handle = std::move(event);
  state->context = queue->context->handle.get();
  state->progress = queue->progress;
  state->place = place;
  return Internals::make<Event>(std::move(state));
}

Command::Command(const std::shared_ptr<QueueState>& queue, const EventList& conditions,
                 const char* action)
    : queue_(queue), conditions_(conditions), action_(action), follows_(queue->progress->ahead()) {
  queue->users.enter();
  if (const auto reason = foreign_condition(*queue, conditions))
    refuse(CL_INVALID_CONTEXT, *reason);
  if (conditions.size() > few_.size()) many_.resize(conditions.size());
  cl_event* const handles = many_.empty() ? few_.data() : many_.data();
  const Progress* flushed = nullptr;
  for (const Event& condition : conditions) {
    const EventState& event = state_of(condition);
    if (event.progress != queue->progress && event.progress.get() != flushed) {
      flush_queue_of(event);
      flushed = event.progress.get();
    }
    // Given one that has failed already, some drivers hang, and others run the command.
    if (events_may_fail.load(std::memory_order_relaxed) &&
        condition.status() == EventStatus::failed) {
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

Place Command::count_command() {
  const Place place = queue_->progress->add(follows_);
  for (const Event& condition : conditions_)
    queue_->progress->add_condition(place, Internals::share(condition));
  return place;
}

Event Command::enqueued(Handle<cl_event> event) {
  const Place place = count_command();
  return event.get() ? make_event(queue_, std::move(event), place) : Event();
}

void Command::ended() {
  queue_->progress->end(count_command());
  queue_->context->release_deferred_if_idle();
}

Event Command::marker() {
  if (count_ == 0) follows_ = queue_->progress->count();
#if CLWHY_LINKS_OPENCL_1_2
  if (device().has_1_2) return enqueue(clEnqueueMarkerWithWaitList);
#endif
  if (count_) check(clEnqueueWaitForEvents(queue(), count_, list()), action_);
  cl_event event = nullptr;
  check(clEnqueueMarker(queue(), &event), action_);
  return enqueued(Handle(event));
}

Event Command::barrier() {
  if (count_ == 0) follows_ = queue_->progress->count();
  const std::uint64_t held_back = follows_;
  Event event = [&] {
#if CLWHY_LINKS_OPENCL_1_2
    if (device().has_1_2) return enqueue(clEnqueueBarrierWithWaitList);
#endif
    // With conditions, OpenCL 1.1's marker already holds back what follows.
    if (count_ == 0) check(clEnqueueBarrier(queue()), action_);
    return marker();
  }();
  queue_->progress->add_barrier(held_back);
  return event;
}

Event Command::turn() {
  if (!queue_->out_of_order) return marker();
#if CLWHY_LINKS_OPENCL_1_2
  // PoCL's markers follow all earlier commands, whatever their wait list. On a CPU, a migration is
  // as empty a command.
  if (device().cpu && device().has_1_2) {
    const cl_mem token = queue_->token_buffer();
    return enqueue(clEnqueueMigrateMemObjects, 1, &token, 0);
  }
#endif
  if (count_ != 0) return marker();
  const UserEvent nothing = Internals::make<Queue>(queue_).context().user_event();
  nothing.complete();
  return Command(queue_, nothing, action_).marker();
}

Event Command::no_work() {
  Event event = turn();
  state_of(event).no_work = true;
  return event;
}

}  // namespace clwhy::detail
