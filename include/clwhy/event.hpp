#pragma once

#include <chrono>
#include <clwhy/fwd.hpp>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace clwhy {

/// A command's three delays, by the device's clock.
struct Timing {
  std::chrono::nanoseconds enqueue_to_submit{};
  std::chrono::nanoseconds submit_to_start{};
  std::chrono::nanoseconds run{};
  /// Not empty if the driver's first three stamps were out of order; a negative delay is given as
  /// 0.
  std::string_view caveat;

  std::chrono::nanoseconds total() const { return enqueue_to_submit + submit_to_start + run; }
};

enum class EventStatus { queued, submitted, running, complete, failed };

/// One command's progress. Whatever waits for it, polls it or depends on it flushes its queue.
class Event : public detail::Shared<detail::EventState> {
 public:
  /// Retains `event`: the caller keeps its own reference.
  static Event wrap(cl_event event);
  cl_event get() const noexcept;
  /// Gives the caller a reference to release, and empties this object.
  [[nodiscard]] cl_event release();

  /// Throws if the command failed.
  Event wait() const;
  EventStatus status() const;

  /// Throws, saying why, if the queue does not profile, the command is unfinished, or the driver's
  /// stamps make no sense. A command counts as finished once there was a wait for it, for a later
  /// command of an in-order queue, for a command that has it as a condition, or for its queue. Of a
  /// launch in several parts, `run` spans them all.
  Timing timing() const;

  /// Calls `callback` once, on any thread, with EventStatus::complete or EventStatus::failed. It
  /// must not throw or wait for the device. On rusticl, it hears of a failure only when `wait` or
  /// `status` has seen one.
  void on_complete(std::function<void(EventStatus)> callback) const;
};

/// An event that the host completes. When the last UserEvent that refers to it goes and it has not
/// been set, it fails, so that nothing waits for it for ever.
class UserEvent : public Event {
 public:
  void complete() const;
  /// Commands that wait for it do not run, and a new one is refused. `code` must be negative.
  void fail(cl_int code = CL_INVALID_OPERATION) const;
  /// As Event::release; setting it becomes the caller's job.
  [[nodiscard]] cl_event release();

 private:
  friend class Context;
  struct Guard;
  std::shared_ptr<Guard> guard_;
};

/// Events, owned and never null. Any number of them, or none, make valid conditions for a command.
class EventList {
 public:
  using value_type = Event;
  using const_iterator = std::vector<Event>::const_iterator;

  EventList() = default;
  EventList(const Event& event) { push_back(event); }
  EventList(std::initializer_list<Event> events);

  /// Throws for an empty Event.
  void push_back(Event event);
  void append(const EventList& others);
  void clear() noexcept { events_.clear(); }

  std::size_t size() const noexcept { return events_.size(); }
  bool empty() const noexcept { return events_.empty(); }
  const_iterator begin() const noexcept { return events_.begin(); }
  const_iterator end() const noexcept { return events_.end(); }

  // These check their bounds.
  const Event& operator[](std::size_t index) const;
  const Event& back() const;
  EventList slice(std::size_t first, std::size_t count) const;

  /// Waits for all of them, whatever their contexts. Throws, naming the entry, if one failed.
  void wait() const;
  void wait(std::size_t first, std::size_t count) const;

 private:
  std::vector<Event> events_;
};

namespace detail {
inline void add_condition(EventList& list, const EventList& others) { list.append(others); }
inline void add_condition(EventList& list, const Event& event) {
  if (event) list.push_back(event);
}
}  // namespace detail

/// The conditions of a command, from any events and lists. It is a copy, so the command's own event
/// may go into one of those lists. An empty Event, as at the start of a chain, adds nothing.
template <class... Events>
EventList after(const Events&... events) {
  EventList conditions;
  (detail::add_condition(conditions, events), ...);
  return conditions;
}

}  // namespace clwhy
