// What the devices were working on at a moment of the host's time.
#pragma once

#include <unordered_map>
#include <vector>

#include "model/model.hpp"

namespace clwhy::diagnose::stall {

// What became of the commands that were enqueued before a call, while that call ran.
struct EarlierWork {
  model::CommandId last;  // the last timed one to end during the call
  model::Time last_end;
  bool drained = true;       // no timed one was still running when the call returned
  model::CommandId untimed;  // one without stamps that may have been running
};

class DeviceWork {
 public:
  explicit DeviceWork(const model::Model& model);

  // On the device of the call's command, or else on any of its process.
  EarlierWork around(model::CallId call) const;

  // How many commands were on a queue ahead of this one when its call began.
  struct Depth {
    size_t at_least = 0, at_most = 0;
  };
  Depth depth_ahead_of(model::CommandId command) const;
  // The command that many places later on the same queue, if there is one.
  model::CommandId later_on_queue(model::CommandId command, size_t places) const;
  // How many of the `count` commands ahead of this one carry an event that the recorder added.
  size_t added_events_ahead_of(model::CommandId command, size_t count) const;

  // Whether nearly every timed launch on the queue ended before its enqueue returned.
  bool runs_inline(model::ObjectId queue) const;

 private:
  struct Ending {
    model::Time end;
    model::CommandId command;
    uint32_t position = 0;  // on its queue
  };
  struct QueueWork {
    model::ProcessId process;
    std::vector<model::CommandId> commands;
    std::vector<Ending> endings;  // of the timed ones, by time
    size_t timed_launches = 0, inline_launches = 0;
    model::Time first_entry, last_end;
  };

  const QueueWork& work_of(model::ObjectId queue) const {
    return queues_[model_.objects[queue].detail];
  }
  static size_t position_of(const QueueWork& queue, model::CommandId command);
  void look_at(const QueueWork& queue, model::CallId call, model::Duration slack,
               EarlierWork& found) const;

  const model::Model& model_;
  std::vector<QueueWork> queues_;
};

}  // namespace clwhy::diagnose::stall
