// Puts commands on their queues, and follows what flushes and completes them.
#pragma once

#include <unordered_map>
#include <vector>

#include "model/build/open_call.hpp"
#include "model/model.hpp"

namespace clwhy::model::build {

class Queues {
 public:
  explicit Queues(Model& model) : model_(model) {}

  // Adds the command, after its prerequisites. A blocking one begins a wait.
  CommandId enqueue(const OpenCall& call, Command command);
  void reject(CommandId id);

  void flush(ObjectId queue, CallId call);
  void enter_wait(const OpenCall& call);  // clFinish or clWaitForEvents
  void leave_wait(const OpenCall& call);  // those, or a blocking command
  // The command is complete, and so are all its prerequisites.
  void complete(CommandId id, CallId shown_by);

 private:
  struct State {
    CommandId previous;  // for the next command
    std::vector<CommandId> unflushed;
    std::vector<CommandId> uncovered;  // out of order: those that nothing later stands for
  };
  State& state_of(ObjectId queue);
  void add_wait(CallId call, size_t first_waited);

  Model& model_;
  std::vector<State> states_;  // by the queue's row
  std::vector<CommandId> to_complete_;
};

}  // namespace clwhy::model::build
