// Which of a queue's commands the host knows to have ended.
//
// A driver may publish a command's status late: rusticl still says "submitted" after a wait for a
// later command has returned. So the library keeps its own account, which never runs ahead of the
// truth, whatever threads share the queue.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace clwhy::detail {

struct EventState;
struct QueueState;

/// A command in its queue. Commands are numbered from 1, each after the driver has taken it.
struct Place {
  std::uint64_t position = 0;
  std::uint64_t follows = 0;  ///< The commands up to this one end before it does.
};

class Progress {
 public:
  explicit Progress(const std::shared_ptr<QueueState>& queue);

  /// Null once it is gone.
  std::shared_ptr<QueueState> queue() const { return queue_.lock(); }

  /// The commands so far.
  std::uint64_t count() const { return count_.load(std::memory_order_acquire); }
  /// Those of them that a command enqueued from now on must follow.
  std::uint64_t ahead() const { return out_of_order_ ? barrier_.load() : count(); }

  /// Numbers a command. `follows` was read before the driver took it.
  Place add(std::uint64_t follows);
  /// Counts a command that has neither event nor conditions.
  void add_unwatched();
  void add_barrier(std::uint64_t follows) { barrier_ = follows; }
  void add_condition(const Place& command, const std::shared_ptr<EventState>& condition);

  /// Notes that a command has succeeded, so all that it follows or waits for has ended, in any
  /// queue.
  void end(const Place& command);

  bool has_ended(const Place& command) const { return command.position <= ended_; }
  bool idle() const { return ended_ >= count() && ended_ >= unwatched_; }

 private:
  struct Condition {
    std::weak_ptr<EventState> event;
    std::weak_ptr<Progress> queue;
    Place place;
  };

  void end_here(const Place& command, std::vector<Condition>& met);

  /// Weak, so that dropping an event in a driver's callback never releases a queue.
  const std::weak_ptr<QueueState> queue_;
  const bool out_of_order_;
  std::atomic<std::uint64_t> count_{0};
  std::atomic<std::uint64_t> ended_{0};
  std::atomic<std::uint64_t> barrier_{0};
  std::atomic<std::uint64_t> unwatched_{0};  ///< The position whose end shows that of all of them.
  std::atomic<bool> has_conditions_{false};
  std::mutex mutex_;
  std::multimap<std::uint64_t, Condition> conditions_;  ///< By the position that waits.
};

}  // namespace clwhy::detail
