#include <algorithm>

#include "launch/callbacks.hpp"
#include "launch/command.hpp"
#include "opencl/names.hpp"

namespace clwhy {

using detail::check;
using detail::EventState;
using detail::fail;
using detail::query;
using detail::state_of;

namespace {

cl_int execution_status(cl_event event) {
  return query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

bool is_user_event(cl_event event) {
  return query<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE) == CL_COMMAND_USER;
}

// The status of a command that has ended. A wait, which returns at once, makes the driver publish
// it.
cl_int final_status(cl_event event) {
  if (const cl_int status = execution_status(event); status <= CL_COMPLETE) return status;
  if (!detail::running_callback.event) clWaitForEvents(1, &event);
  return std::min(execution_status(event), CL_COMPLETE);
}

cl_int current_status(EventState& event) {
  if (detail::running_callback.event == event.handle.get()) return detail::running_callback.status;
  if (event.has_ended()) return final_status(event.handle.get());
  const cl_int status = execution_status(event.handle.get());
  if (status == CL_COMPLETE) event.note_end();
  return status;
}

void note_completion(EventState& event) {
  event.note_end();
  if (const auto queue = event.queue()) queue->context->release_deferred_if_idle();
}

std::string describe_failure(cl_int status) {
  // Drivers use -1 for any failure, so its name would mislead.
  return "failed" + (status == -1 ? "" : " with " + opencl::error_name(status)) +
         ", or waited for an event that failed";
}

// Drivers differ on whether waiting for a failed command is an error, so its status is asked too.
void wait_for_events(EventList::const_iterator first, EventList::const_iterator last,
                     std::size_t first_index) {
  cl_int outcome = CL_SUCCESS;
  std::vector<cl_event> handles;
  for (auto at = first; at != last; ++at) {
    handles.push_back(at->get());
    if (at + 1 != last && state_of(at[1]).context == state_of(*at).context) continue;
    const cl_int status = clWaitForEvents(static_cast<cl_uint>(handles.size()), handles.data());
    if (status != CL_SUCCESS) outcome = status;
    handles.clear();
  }
  for (auto at = first; at != last; ++at) {
    if (const cl_int status = execution_status(at->get()); status < 0) {
      detail::run_failed_callbacks();
      fail(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "cannot wait for a list of events",
           "entry " + std::to_string(first_index + (at - first)) + " " + describe_failure(status));
    }
  }
  check(outcome, "cannot wait for a list of events");
  for (auto at = first; at != last; ++at) note_completion(state_of(*at));
}

[[noreturn]] void explain_missing_timing(cl_event event, cl_int progress, cl_int status) {
  std::string reason;
  if (is_user_event(event)) {
    reason = "a user event has no timestamps";
  } else if (progress < 0) {
    reason = "the command " + describe_failure(progress);
  } else if (progress != CL_COMPLETE) {
    reason = "the command has not finished; wait for it first";
  } else if (status == CL_PROFILING_INFO_NOT_AVAILABLE) {
    reason = "its queue does not profile; create the queue with Mode::profiling";
  }
  fail(status, "cannot time a command", reason);
}

cl_int set_status(cl_event user_event, cl_int outcome) {
  if (outcome < 0) detail::events_may_fail = true;
  const cl_int status = clSetUserEventStatus(user_event, outcome);
  if (outcome < 0) detail::run_failed_callbacks();
  return status;
}

void check_entries(std::size_t first, std::size_t count, std::size_t size) {
  if (first <= size && count <= size - first) return;
  fail(CL_INVALID_VALUE,
       "cannot take " + detail::counted(count, "event") + " from index " + std::to_string(first),
       "the list has " + detail::counted(size, "event"));
}

}  // namespace

Event Event::wrap(cl_event event) {
  auto state = std::make_shared<EventState>();
  state->handle = detail::Handle<cl_event>::retain(event);
  state->context = query<cl_context>(clGetEventInfo, event, CL_EVENT_CONTEXT);
  const cl_int status = execution_status(event);
  if (status < 0 || (status != CL_COMPLETE && is_user_event(event))) detail::events_may_fail = true;
  // Its queue is certain to exist only while the command is unfinished, so it is flushed now.
  if (status == CL_QUEUED) {
    const auto queue = query<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
    if (queue) check(clFlush(queue), "cannot flush a queue");
  }
  return detail::Internals::make<Event>(std::move(state));
}

cl_event Event::get() const noexcept { return state_ ? state_->handle.get() : nullptr; }
cl_event Event::release() { return detail::give_up(state_, get()); }

Event Event::wait() const {
  EventState& event = state_of(*this);
  const cl_event handle = event.handle.get();
  const cl_int outcome = clWaitForEvents(1, &handle);
  if (const cl_int status = execution_status(handle); status < 0) {
    detail::run_failed_callbacks();
    fail(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "cannot wait for an event",
         "it " + describe_failure(status));
  }
  check(outcome, "cannot wait for an event");
  note_completion(event);
  return *this;
}

EventStatus Event::status() const {
  EventState& event = state_of(*this);
  switch (current_status(event)) {
    case CL_QUEUED: detail::flush_queue_of(event); return EventStatus::queued;
    case CL_SUBMITTED: return EventStatus::submitted;
    case CL_RUNNING: return EventStatus::running;
    case CL_COMPLETE: return EventStatus::complete;
    default: detail::run_failed_callbacks(); return EventStatus::failed;
  }
}

Timing Event::timing() const {
  EventState& event = state_of(*this);
  // NVIDIA's driver gives zeros, and no error, for an unfinished command.
  if (const cl_int progress = current_status(event); progress != CL_COMPLETE)
    explain_missing_timing(event.handle.get(), progress, CL_PROFILING_INFO_NOT_AVAILABLE);
  if (event.first_part.get()) final_status(event.first_part.get());
  cl_ulong stamps[4] = {};
  for (cl_uint n = 0; n < 4; ++n) {
    const cl_event part =
        n < 3 && event.first_part.get() ? event.first_part.get() : event.handle.get();
    const cl_int status = clGetEventProfilingInfo(part, CL_PROFILING_COMMAND_QUEUED + n,
                                                  sizeof(cl_ulong), &stamps[n], nullptr);
    if (status != CL_SUCCESS) explain_missing_timing(event.handle.get(), CL_COMPLETE, status);
  }
  if (event.no_work) return {};
  const auto [queued, submitted, started, ended] = stamps;
  // Some drivers give zeros for markers, and one numbers the stamps from 0 to 3.
  if (ended <= 3 || started == 0 || ended < started) {
    fail(CL_PROFILING_INFO_NOT_AVAILABLE, "cannot time a command",
         "the driver's timestamps are not real: it started at " + std::to_string(started) +
             " ns and ended at " + std::to_string(ended) + " ns");
  }
  const auto between = [](cl_ulong from, cl_ulong to) {
    return std::chrono::nanoseconds(from != 0 && to > from ? to - from : 0);
  };
  Timing timing{between(queued, submitted), between(submitted, started), between(started, ended)};
  if (queued == 0 || submitted < queued || started < submitted) {
    timing.caveat = "the driver's queued, submit and start stamps are missing or out of order";
  }
  return timing;
}

void Event::on_complete(std::function<void(EventStatus)> callback) const {
  const EventState& event = state_of(*this);
  if (!callback) fail(CL_INVALID_VALUE, "cannot set a callback", "the function is empty");
  detail::add_callback(*this, std::move(callback));
  detail::flush_queue_of(event);
}

struct UserEvent::Guard {
  ~Guard() {
    cl_int status = CL_COMPLETE;
    if (event)
      clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                     nullptr);
    if (status > CL_COMPLETE) set_status(event.get(), CL_INVALID_EVENT);
  }
  Event event;
};

UserEvent Context::user_event() const {
  auto state = std::make_shared<EventState>();
  cl_int status = CL_SUCCESS;
  state->context = state_of(*this).handle.get();
  state->handle = detail::Handle(clCreateUserEvent(state->context, &status));
  check(status, "cannot create a user event");
  auto event = detail::Internals::make<UserEvent>(std::move(state));
  event.guard_ = std::make_shared<UserEvent::Guard>();
  event.guard_->event = static_cast<const Event&>(event);
  return event;
}

namespace {

void set_user_event(const Event& event, cl_int outcome) {
  const cl_event handle = state_of(event).handle.get();
  // Not every driver refuses it.
  if (execution_status(handle) <= CL_COMPLETE)
    fail(CL_INVALID_OPERATION, "cannot set a user event", "it has been set before");
  check(set_status(handle, outcome), "cannot set a user event");
}

}  // namespace

void UserEvent::complete() const { set_user_event(*this, CL_COMPLETE); }

void UserEvent::fail(cl_int code) const {
  if (code >= 0)
    detail::fail(CL_INVALID_VALUE, "cannot fail a user event", "the code must be negative");
  set_user_event(*this, code);
}

cl_event UserEvent::release() {
  if (guard_) std::exchange(guard_, nullptr)->event = {};
  return Event::release();
}

EventList::EventList(std::initializer_list<Event> events) {
  for (const Event& event : events) push_back(event);
}

void EventList::push_back(Event event) {
  state_of(event);
  events_.push_back(std::move(event));
}

void EventList::append(const EventList& others) {
  // By index, since `others` may be this list.
  for (std::size_t n = 0, count = others.size(); n < count; ++n)
    events_.push_back(others.events_[n]);
}

const Event& EventList::operator[](std::size_t index) const {
  check_entries(index, 1, size());
  return events_[index];
}

const Event& EventList::back() const { return (*this)[empty() ? 0 : size() - 1]; }

EventList EventList::slice(std::size_t first, std::size_t count) const {
  check_entries(first, count, size());
  EventList part;
  part.events_.assign(begin() + first, begin() + first + count);
  return part;
}

void EventList::wait() const { wait(0, size()); }

void EventList::wait(std::size_t first, std::size_t count) const {
  check_entries(first, count, size());
  wait_for_events(begin() + first, begin() + first + count, first);
}

}  // namespace clwhy
