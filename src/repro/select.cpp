#include "repro/select.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "experiment/script/from_model.hpp"
#include "opencl/cl.hpp"

namespace clwhy::repro {
namespace {

using model::CallId;
using model::CommandId;
using model::CommandKind;
using model::ObjectId;

constexpr size_t kept_at_each_end = 8;  // of the commands that were outstanding
constexpr int longest_wait_chain = 64;

class Selector {
 public:
  Selector(const model::Model& model, const Script& script, const Goal& goal)
      : model_(model), goal_(goal) {
    for (const CallId call : goal.pinned) add(call);
    const auto declares = [](const Step& step) { return step.is(Api::clSetKernelExecInfo); };
    if (!script.holds_pointers() && std::ranges::none_of(script.steps, declares)) return;
    for (const Variable& variable : script.variables)
      if (variable.kind == Variable::Kind::allocation) pointed_at_.push_back(variable.object);
  }

  // What the device and the other threads were doing during the call in question.
  void add_surroundings() {
    const model::Call& focus = model_.calls[goal_.focus];
    std::vector<CommandId> outstanding;
    for (const CommandId id : model_.commands.ids()) {
      const model::Command& command = model_.commands[id];
      if (command.call >= goal_.focus) break;
      if (command.completed_by < goal_.focus || command.kind == CommandKind::rejected) continue;
      const auto times = model_.times(id);
      if (!times || times->end >= focus.begin) outstanding.push_back(id);
    }
    for (size_t i = 0; i < outstanding.size(); i++)
      if (i < kept_at_each_end || i + kept_at_each_end >= outstanding.size())
        add(model_.commands[outstanding[i]].call);
    for (const CallId call : model_.slow_calls)
      if (model_.calls[call].begin < focus.end && model_.calls[call].end > focus.begin) add(call);
    for (const CallId call : model_.unreturned_calls)
      if (!focus.returned) add(call);
    for (const Watch& watch : goal_.watches)
      if (watch.measure == Watch::Measure::queued_to_start)
        add(model_.commands[model_.calls[watch.call].command()].completed_by);
  }

  // A first launch compiles and a first use migrates: neither may move to a command that had none.
  // Nor is releasing a buffer that was never used like releasing one that was.
  void add_warm_up() {
    const ObjectId object = model_.calls[goal_.focus].object();
    if (object && model_.objects[object].type == Type::mem)
      if (const CommandId first = model_.memory(object).first_use;
          first && model_.commands[first].call < goal_.focus)
        add(model_.commands[first].call);
    for (const CommandId id : commands()) {
      const auto add_earlier = [&](CommandId first) {
        if (first < id) add(model_.commands[first].call);
      };
      if (const model::ShapeId shape = model_.commands[id].shape())
        add_earlier(model_.shapes[shape].first);
      model_.for_each_memory(
          id, [&](ObjectId memory) { add_earlier(model_.memory(memory).first_use); });
    }
  }

  // The read that shows what the launch wrote, if nothing else writes there first.
  void add_read_of_result() {
    const CommandId launch = model_.calls[goal_.focus].command();
    std::unordered_set<ObjectId> results;
    for_each_written(launch, [&](ObjectId root) { results.insert(root); });
    for (CommandId id = launch.next(); id.index() < model_.commands.size() && !results.empty();
         id = id.next()) {
      for_each_written(id, [&](ObjectId root) { results.erase(root); });
      const model::Command& command = model_.commands[id];
      if (command.kind != CommandKind::read && command.kind != CommandKind::map) continue;
      const auto transfer = model_.transfer_of(id);
      if (!transfer || !transfer->src.memory) continue;
      if (!results.erase(model_.root_of(transfer->src.memory))) continue;
      add(command.call);
      checked_.insert(command.call);
    }
  }

  // Every earlier command that may have written what the chosen ones use.
  void add_data_flow() {
    std::unordered_set<ObjectId> used;
    for (size_t i = model_.commands.size(); i--;) {
      const CommandId id(i);
      bool needed = calls_.contains(model_.commands[id].call);
      for_each_written(id, [&](ObjectId root) { needed |= used.contains(root); });
      if (!needed) continue;
      add(model_.commands[id].call);
      model_.for_each_memory(id, [&](ObjectId memory) { used.insert(model_.root_of(memory)); });
      if (model_.commands[id].is_launch) used.insert(pointed_at_.begin(), pointed_at_.end());
    }
  }

  // The flushes, waits and events that put the chosen commands in order.
  void add_ordering() {
    const CallId last = *calls_.rbegin();
    for (int round = 0; round < longest_wait_chain; round++) {
      const size_t before = calls_.size();
      for (const CommandId id : commands()) {
        const model::Command& command = model_.commands[id];
        if (command.flushed_by < last) add(command.flushed_by);
        if (command.completed_by < last || checked_.contains(command.call))
          add(command.completed_by);
        model_.for_each_prerequisite(id, [&](CommandId earlier) {
          const model::Command& prerequisite = model_.commands[earlier];
          const bool implied =
              earlier == command.previous && prerequisite.kind != CommandKind::barrier;
          if (!implied && prerequisite.completed_by > command.call) add(prerequisite.call);
        });
      }
      for (const CallId call : std::vector(calls_.begin(), calls_.end())) add_awaited_by(call);
      if (calls_.size() == before) return;
    }
  }

  Selection selection(const Script& script) const {
    Selection wanted;
    for (const Step& step : script.steps)
      wanted.push_back((step.op == Step::Op::check ? checked_ : calls_).contains(step.origin) ||
                       step.is(Api::clSetEventCallback));
    return wanted;
  }

  CallId last() const { return *calls_.rbegin(); }

 private:
  void add(CallId call) {
    if (call) calls_.insert(call);
  }

  void add_awaited_by(CallId id) {
    const model::Call& call = model_.calls[id];
    const model::Wait* wait = model_.wait_of(id);
    if (wait && call.api == Api::clWaitForEvents)
      for (const CommandId command : model_.waited[wait->commands])
        add(model_.commands[command].call);
    if (call.action() == trace::Action::query && call.object())
      add(model_.objects[call.object()].created);
  }

  std::vector<CommandId> commands() const {
    std::vector<CommandId> found;
    for (const CallId call : calls_)
      if (const CommandId command = model_.calls[call].command()) found.push_back(command);
    return found;
  }

  template <class Visit>
  void for_each_written(CommandId id, const Visit& visit) const {
    const model::Command& command = model_.commands[id];
    if (command.kind == CommandKind::rejected) return;
    if (const auto transfer = model_.transfer_of(id)) {
      const bool only_read =
          command.kind == CommandKind::unmap && transfer->map_flags == CL_MAP_READ;
      if (transfer->dst.memory && !only_read) visit(model_.root_of(transfer->dst.memory));
      if (command.kind == CommandKind::map && transfer->map_flags != CL_MAP_READ &&
          transfer->src.memory)
        visit(model_.root_of(transfer->src.memory));
    }
    if (command.kind != CommandKind::launch) return;
    std::ranges::for_each(pointed_at_, visit);
    for (const size_t index : experiment::changeable_arguments(model_, id))
      if (const ObjectId memory = model_.arguments_of(id)[index].object;
          !(model_.memory(memory).flags & CL_MEM_READ_ONLY))
        visit(model_.root_of(memory));
  }

  const model::Model& model_;
  const Goal& goal_;
  std::set<CallId> calls_, checked_;
  std::vector<ObjectId> pointed_at_;  // which any launch may read and write
};

// Checksums hold only where all that wrote the data is there too.
Selection steps_between(const Script& script, CallId first, CallId last) {
  Selection wanted;
  for (const Step& step : script.steps)
    wanted.push_back(step.op != Step::Op::check && step.origin >= first && step.origin <= last);
  return wanted;
}

}  // namespace

std::vector<Selection> candidate_selections(const model::Model& model, const Script& script,
                                            const Goal& goal) {
  const CallId start(0), end;
  if (goal.scope == Goal::Scope::run) return {Selection(script.steps.size(), true)};
  if (goal.scope == Goal::Scope::pattern) {
    if (!goal.focus || goal.finding->occurrences.size() < 2)
      return {steps_between(script, start, end)};
    const auto& occurrences = goal.finding->occurrences;
    // A little more on each side, for the work that the first follows and the last precedes.
    const uint32_t first =
        goal.needs_all_earlier_work() ? 0 : std::min(occurrences.front().call, goal.focus).index();
    const uint32_t last = std::max(occurrences.back().call, goal.focus).index();
    return {steps_between(script, CallId(first - std::min(first, 32U)), CallId(last + 32)),
            steps_between(script, start, end)};
  }

  Selector selector(model, script, goal);
  if (goal.scope == Goal::Scope::launch || goal.checks) {
    if (!goal.checks) selector.add_read_of_result();
    selector.add_data_flow();
    selector.add_ordering();
    return {selector.selection(script)};
  }
  selector.add_surroundings();
  selector.add_warm_up();
  selector.add_ordering();
  std::vector<Selection> candidates = {selector.selection(script)};
  selector.add_data_flow();
  selector.add_ordering();
  candidates.push_back(selector.selection(script));
  candidates.push_back(steps_between(script, start, selector.last()));
  candidates.push_back(steps_between(script, start, end));
  candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
  return candidates;
}

}  // namespace clwhy::repro
