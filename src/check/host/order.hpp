// Which claims are over once a given event or queue is known to be done.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <set>
#include <unordered_map>
#include <vector>

namespace clwhy::check::host {

using Serials = std::vector<uint64_t>;  // of claims, rising

class Order {
 public:
  struct Command {
    uint64_t queue = 0, event = 0;
    bool follows_all = false;  // that came before it in its queue
    bool holds_back = false;   // all that comes after it
    Serials awaited, own;
  };

  // Returns the claims that are over when the command is.
  Serials add(const Command& command) {
    open_.insert(command.own.begin(), command.own.end());
    Queue& queue = queues_[command.queue];
    const Serials earlier = unite(command.awaited, command.follows_all ? queue.all : queue.barrier);
    Serials covered = unite(earlier, command.own);
    queue.all = unite(queue.all, covered);
    if (command.holds_back) queue.barrier = covered;
    if (command.event) events_[command.event] = {earlier, covered};
    return covered;
  }

  Serials at_end_of(uint64_t event) const { return find(events_, event).at_end; }
  Serials at_start_of(uint64_t event) const { return find(events_, event).at_start; }
  Serials in_queue(uint64_t queue) const { return find(queues_, queue).all; }
  Serials all() const { return {open_.begin(), open_.end()}; }
  bool is_empty() const { return open_.empty(); }

  // Leaves out those that are over.
  Serials unite(const Serials& some, const Serials& others) const {
    Serials both;
    std::set_union(some.begin(), some.end(), others.begin(), others.end(),
                   std::back_inserter(both));
    std::erase_if(both, [&](uint64_t serial) { return !open_.contains(serial); });
    return both;
  }

  void forget_event(uint64_t event) { events_.erase(event); }
  void remove(uint64_t serial) {
    if (open_.erase(serial) && open_.empty()) *this = {};
  }

 private:
  struct Queue {
    Serials all, barrier;
  };
  struct Event {
    Serials at_start, at_end;
  };
  template <class T>
  static T find(const std::unordered_map<uint64_t, T>& table, uint64_t handle) {
    const auto found = table.find(handle);
    return found == table.end() ? T{} : found->second;
  }

  std::set<uint64_t> open_;
  std::unordered_map<uint64_t, Queue> queues_;
  std::unordered_map<uint64_t, Event> events_;
};

}  // namespace clwhy::check::host
