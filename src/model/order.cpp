#include "model/order.hpp"

#include <algorithm>
#include <unordered_map>

#include "model/order_paths.hpp"
#include "opencl/cl.hpp"

namespace clwhy::model {
namespace {

using Moments = std::vector<CallId>;

void lower_moment(Moments& moments, CommandId id, CallId moment) {
  moments[id.index()] = std::min(moments[id.index()], moment);
}

CallId moment_of_return(const Model& model, CallId call) {
  const Time end = model.calls[call].end;
  const CallId next = call.next();
  if (next.index() == model.calls.size() || model.calls[next].begin >= end) return next;
  return model.first_call_from(end);
}

// A command is complete no later than anything that depends on it.
void spread_to_prerequisites(const Model& model, Moments& moments) {
  for (size_t i = moments.size(); i-- > 0;) {
    const CallId moment = moments[i];
    if (!moment) continue;
    model.for_each_prerequisite(CommandId(i),
                                [&](CommandId id) { lower_moment(moments, id, moment); });
  }
}

void note_waits(const Model& model, Moments& moments) {
  for (const Wait& wait : model.waits) {
    const Call& call = model.calls[wait.call];
    // A command that ended with an error is complete too.
    const bool waited =
        call.status == CL_SUCCESS || call.status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if (!call.returned || !waited) continue;
    const CallId moment = moment_of_return(model, wait.call);
    for (const CommandId id : model.waited[wait.commands]) lower_moment(moments, id, moment);
  }
}

void note_callbacks(const Model& model, Moments& moments) {
  std::unordered_map<ObjectId, CallId> destroyed;
  for (const Callback& callback : model.callbacks) {
    const auto lower = [&](CommandId id) { lower_moment(moments, id, callback.first_call); };
    if (callback.registered_with == Api::clSetMemObjectDestructorCallback) {
      destroyed.emplace(callback.object, callback.first_call);
    } else if (callback.command && callback.status <= CL_COMPLETE) {
      lower(callback.command);
    } else if (callback.command && callback.status == CL_RUNNING) {
      model.for_each_prerequisite(callback.command, lower);
    }
  }
  if (destroyed.empty()) return;
  // A memory object is destroyed only once the commands that use it are complete.
  for (const CommandId id : model.commands.ids()) {
    model.for_each_memory(id, [&](ObjectId memory) {
      for (const ObjectId holder : {memory, model.root_of(memory)})
        if (const auto found = destroyed.find(holder); found != destroyed.end())
          lower_moment(moments, id, found->second);
    });
  }
}

Moments moments_observed(const Model& model, const Moments& synchronized) {
  Moments moments;
  for (const CommandId id : model.commands.ids()) {
    const CallId seen = model.commands[id].completed_by;
    if (!seen || model.calls[seen].action() != Action::query) continue;
    if (moments.empty()) moments = synchronized;
    lower_moment(moments, id, moment_of_return(model, seen));
  }
  spread_to_prerequisites(model, moments);
  return moments;
}

// Asking this first spares a run without events or barriers the memory of the paths.
bool has_prerequisites(const Model& model, CommandId id) {
  return model.commands[id].previous || !model.wait_list(id).empty();
}

// When the host lets a command start, its prerequisites aside.
CallId own_permission(const Model& model, const Command& command) {
  const bool set_by_host = command.kind == CommandKind::foreign && command.completed_by &&
                           model.calls[command.completed_by].api == Api::clSetUserEventStatus;
  if (command.kind == CommandKind::user_event || set_by_host) return command.completed_by;
  // What signals a semaphore or a foreign event is not in the trace, so it may be anything. Only
  // an event from before the recording cannot depend on a command in it.
  if (command.kind == CommandKind::foreign &&
      !model.processes[model.threads[model.calls[command.call].thread].process].mid_run)
    return {};
  if (command.kind == CommandKind::other &&
      model.calls[command.call].api == Api::clEnqueueWaitSemaphoresKHR)
    return {};
  return command.call;
}

Moments moments_allowed(const Model& model) {
  const auto held = [&](const Command& command) {
    return own_permission(model, command) > command.call;
  };
  if (std::none_of(model.commands.begin(), model.commands.end(), held)) return {};
  Moments moments;
  moments.reserve(model.commands.size());
  for (const CommandId id : model.commands.ids()) {
    CallId moment = own_permission(model, model.commands[id]);
    model.for_each_prerequisite(
        id, [&](CommandId earlier) { moment = std::max(moment, moments[earlier.index()]); });
    moments.push_back(moment);
  }
  return moments;
}

}  // namespace

Order::Order(const Model& model)
    : model_(model), synchronized_(model.commands.size()), allowed_(moments_allowed(model)) {
  for (const CommandId id : IdRange<Command>(0, model.past.commands))
    if (model.commands[id].is_retired) synchronized_[id.index()] = CallId(model.past.calls);
  note_waits(model, synchronized_);
  note_callbacks(model, synchronized_);
  spread_to_prerequisites(model, synchronized_);
  observed_ = moments_observed(model, synchronized_);
}

Order::~Order() = default;

bool Order::gave_up() const { return paths_ && paths_->gave_up(); }

bool Order::plainly_before(CommandId first, CommandId second) {
  return first < second && has_prerequisites(model_, second) && paths().on_one_chain(first, second);
}

bool Order::has_path(CommandId first, CommandId second) {
  return has_prerequisites(model_, second) && paths().exists(first, second);
}

Paths& Order::paths() {
  if (!paths_) paths_ = std::make_unique<Paths>(model_);
  return *paths_;
}

}  // namespace clwhy::model
