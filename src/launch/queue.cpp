#include "launch/command.hpp"

#include <algorithm>

namespace clwhy {
namespace detail {

void QueueUsers::introduce() {
  const std::lock_guard lock(mutex_);
  if (owner_ == std::thread::id()) {
    owner_ = std::this_thread::get_id();
  } else {
    shared_ = true;
  }
}

void QueueUsers::share() {
  if (shared_) return;
  const std::lock_guard lock(mutex_);
  shared_ = true;
}

std::unique_lock<std::recursive_mutex> QueueUsers::reserve() {
  enter();
  if (shared_) return {};
  std::unique_lock lock(mutex_);
  if (shared_) return {};
  return lock;
}

std::shared_ptr<QueueState> QueueState::make(std::shared_ptr<ContextState> context,
                                             Handle<cl_command_queue> handle) {
  auto queue = make_unlisted(std::move(context), std::move(handle));
  const std::lock_guard lock(queue->context->mutex);
  auto& queues = queue->context->queues;
  queues.erase(
      std::remove_if(queues.begin(), queues.end(), [](const auto& q) { return q.expired(); }),
      queues.end());
  queues.push_back(queue);
  return queue;
}

std::shared_ptr<QueueState> QueueState::make_unlisted(std::shared_ptr<ContextState> context,
                                                      Handle<cl_command_queue> handle) {
  auto queue = std::make_shared<QueueState>(std::move(context), std::move(handle));
  queue->progress = std::make_shared<Progress>(queue);
  return queue;
}

QueueState::QueueState(std::shared_ptr<ContextState> owner, Handle<cl_command_queue> queue)
    : context(std::move(owner)), handle(std::move(queue)) {
  const auto properties =
      query<cl_command_queue_properties>(clGetCommandQueueInfo, handle.get(), CL_QUEUE_PROPERTIES);
  out_of_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  profiling = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
}

QueueState::~QueueState() {
  trim();
  // Intel's runtime crashes on releasing an out-of-order queue whose last command failed.
  if (out_of_order && events_may_fail) fence();
}

Handle<cl_event> QueueState::fence() const {
  cl_event event = nullptr;
  if (clEnqueueMarker(handle.get(), &event) != CL_SUCCESS) return {};
  clFlush(handle.get());
  return Handle(event);
}

const std::shared_ptr<QueueState>& QueueState::trial_queue() {
  std::call_once(trials_made, [&] {
    const cl_command_queue_properties order =
        out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
    trials = make_unlisted(context, context->create_queue(order | CL_QUEUE_PROFILING_ENABLE));
    trials->principal = this;
  });
  return trials;
}

cl_mem QueueState::token_buffer() {
  std::call_once(token_made, [&] { token = allocate(context, 1, CL_MEM_READ_ONLY); });
  return token->handle.get();
}

}  // namespace detail

using detail::Command;
using detail::state_of;

Queue Queue::wrap(const Context& context, cl_command_queue queue) {
  auto handle = detail::Handle<cl_command_queue>::retain(queue);
  const auto& owner = detail::Internals::share(context);
  if (detail::query<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT) != context.get() ||
      detail::query<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE) !=
          owner->device.id) {
    detail::fail(CL_INVALID_CONTEXT, "cannot wrap a queue",
                 "it belongs to another context or device");
  }
  auto state = detail::QueueState::make(owner, std::move(handle));
  state->users.share();
  return detail::Internals::make<Queue>(std::move(state));
}

cl_command_queue Queue::get() const noexcept {
  if (!state_) return nullptr;
  state_->users.share();
  return state_->handle.get();
}

cl_command_queue Queue::release() { return detail::give_up(state_, get()); }
Context Queue::context() const { return Context(state_of(*this).context); }

bool Queue::has(Mode mode) const {
  const detail::QueueState& queue = state_of(*this);
  if (mode == Mode::in_order) return !queue.out_of_order;
  const Mode modes = (queue.out_of_order ? Mode::out_of_order : Mode::in_order) |
                     (queue.profiling ? Mode::profiling : Mode::in_order);
  return (modes | mode) == modes;
}

Event Queue::marker(const EventList& conditions) const {
  return Command(*this, conditions, "cannot enqueue a marker").marker();
}

Event Queue::barrier(const EventList& conditions) const {
  return Command(*this, conditions, "cannot enqueue a barrier").barrier();
}

void Queue::flush() const {
  detail::check(clFlush(state_of(*this).handle.get()), "cannot flush a queue");
}

void Queue::finish() const {
  detail::QueueState& queue = state_of(*this);
  const std::uint64_t position = queue.progress->add(0).position;
  detail::check(clFinish(queue.handle.get()), "cannot finish a queue");
  queue.progress->end({position, position});
  queue.finished = position;
  queue.context->release_deferred_if_idle();
}

}  // namespace clwhy
