#include "diagnose/rules/wrong/hang_chain.hpp"

#include <algorithm>

#include "diagnose/rules/wrong/misuse.hpp"

namespace clwhy::diagnose::wrong {
namespace {

using Root = HangChain::Root;

// A call that is no wait may still be held up by the commands of its queue, or of any queue.
std::vector<CommandId> awaited_by(const Model& model, CallId blocked) {
  if (const Wait* wait = model.wait_of(blocked)) {
    const auto commands = model.waited[wait->commands];
    return {commands.begin(), commands.end()};
  }
  const Call& call = model.calls[blocked];
  if (call.command()) return {call.command()};
  if (call.api == Api::clGetEventInfo && call.object())
    return {model.command_of_event(call.object())};
  std::vector<CommandId> commands;
  const bool flushes = call.action() == Action::flush;
  if (!flushes && call.action() != Action::release && call.action() != Action::free)
    return commands;
  const ProcessId process = model.threads[call.thread].process;
  for (const Command& command : model.commands)
    if (command.queue && !command.completed_by && command.call < blocked &&
        (!flushes || command.queue == call.object()) &&
        model.threads[model.calls[command.call].thread].process == process)
      commands.push_back(model.commands.id_of(command));
  return commands;
}

// What a command is to blame for, given whether it has unfinished prerequisites.
Root blame(const Model& model, CommandId id, bool held_up, bool for_wait) {
  const Command& command = model.commands[id];
  if (command.kind == CommandKind::user_event) return Root::user_event;
  if (command.status == CL_RUNNING) return Root::running;
  if (held_up) return Root::none;
  // A driver that accepts a list with a count of 0 does not read it.
  for (const Misuse& misuse : misuses_between(model, command.call, command.call))
    if (misuse.problem != Misuse::Problem::list_without_count) return Root::bad_wait_list;
  // The recorder does not ask for the status of an unflushed command where asking might flush it.
  const bool unsubmitted = command.status == CL_QUEUED || command.status == Command::unknown_status;
  return for_wait && command.queue && !command.flushed_by && unsubmitted ? Root::unflushed
                                                                         : Root::unfinished;
}

}  // namespace

HangChain follow_hang(Inquiry& inquiry, CallId blocked) {
  const Model& model = inquiry.model;
  const auto pending = [&](CommandId id) {
    return model.commands[id].kind != CommandKind::rejected && !finished(inquiry, id);
  };
  // Breadth first, so that the chain is a shortest one. A start is reached from itself.
  std::vector<CommandId> reached_from(model.commands.size()), line;
  const auto reach = [&](CommandId id, CommandId from) {
    if (!pending(id)) return false;
    if (!reached_from[id.index()]) {
      reached_from[id.index()] = from;
      line.push_back(id);
    }
    return true;
  };
  for (const CommandId id : awaited_by(model, blocked)) reach(id, id);

  const bool for_wait = model.wait_of(blocked) || model.calls[blocked].api == Api::clGetEventInfo;
  HangChain chain;
  CommandId root;
  for (size_t i = 0; i < line.size() && chain.root != Root::user_event; i++) {
    const CommandId id = line[i];
    bool held_up = false;
    if (model.commands[id].status != CL_RUNNING)
      model.for_each_prerequisite(id, [&](CommandId earlier) { held_up |= reach(earlier, id); });
    const Root found = blame(model, id, held_up, for_wait);
    if (found <= chain.root) continue;
    chain.root = found;
    root = id;
  }
  for (CommandId id = root; id;
       id = reached_from[id.index()] == id ? CommandId() : reached_from[id.index()])
    chain.commands.push_back(id);
  std::reverse(chain.commands.begin(), chain.commands.end());
  return chain;
}

}  // namespace clwhy::diagnose::wrong
