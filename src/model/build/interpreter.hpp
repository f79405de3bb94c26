// Applies one process's calls to the model.
#pragma once

#include <unordered_map>

#include "model/build/creation.hpp"
#include "model/build/launches.hpp"
#include "model/build/queues.hpp"
#include "model/build/transfers.hpp"

namespace clwhy::model::build {

class Interpreter {
 public:
  Interpreter(Model& model, Catalog& catalog, Queues& queues, ProcessId process)
      : model_(model),
        queues_(queues),
        handles_(model, process),
        creation_(model, catalog, handles_),
        launches_(model, handles_, process),
        transfers_(model, handles_) {}

  // The call's row exists. `excused` is the object whose callback makes the call.
  void enter(OpenCall& call, ObjectId excused);
  void leave(OpenCall& call, const trace::Record& result);

  CommandId add_stamps(const trace::Record& record);  // none if its ticket is unknown
  void add_status(const trace::Record& record);
  CommandId command_of_ticket(uint64_t ticket) const;

  void list_unstamped(std::vector<CommandId>& commands) const;  // those that have a ticket

  Handles& handles() { return handles_; }
  const Handles& handles() const { return handles_; }
  Creation& creation() { return creation_; }

 private:
  void enter_enqueue(OpenCall& call);
  void leave_enqueue(OpenCall& call, const trace::Record& result);
  void leave_query(const OpenCall& call, uint64_t answer);
  void leave_other(const OpenCall& call, bool succeeded);
  void note_first_uses(CommandId id);
  void set_status(CommandId id, uint64_t status);

  Model& model_;
  Queues& queues_;
  Handles handles_;
  Creation creation_;
  Launches launches_;
  Transfers transfers_;
  std::unordered_map<uint64_t, CommandId> tickets_;
};

}  // namespace clwhy::model::build
