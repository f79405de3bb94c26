#include "repro/slice.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "opencl/cl.hpp"

namespace clwhy::repro {
namespace {

using Op = Step::Op;
using trace::Action;

bool builds_in_place(const Step& step) {
  return step.is(Api::clBuildProgram) || step.is(Api::clCompileProgram);
}

bool prepares_kernel(const Step& step) {
  return step.does(Action::set_argument) || step.is(Api::clSetKernelExecInfo);
}

// It is worth having for its own sake, so it brings its objects along.
bool stands_alone(const Step& step) {
  return step.enqueues() || step.does(Action::create) || step.does(Action::allocate) ||
         step.does(Action::build);
}

// Without it, what its object is part of would never end.
bool follows_its_object(const Step& step) {
  return step.is(Api::clEnqueueUnmapMemObject) || step.is(Api::clSetUserEventStatus);
}

bool same_values(const Value& a, const Value& b) {
  return a.form == b.form && a.index == b.index && a.number == b.number && a.items.empty();
}

// From the last step to the first, takes whatever the steps taken so far need.
class Needs {
 public:
  explicit Needs(const Script& script) : needed_(script.variables.size()) {}

  bool requires_step(const Step& step) {
    if (prepares_kernel(step)) {
      const auto launched = unset_.find(step.variable("kernel"));
      // Each thread's own last value stays, since which one wins may be the very problem.
      return launched != unset_.end() && step.status.value_or(0) == 0 &&
             launched->second.emplace(step.arguments[1].number, step.lane).second;
    }
    if (builds_in_place(step)) return unbuilt_.contains(step.variable("program"));
    if (step.is(Api::clSetProgramSpecializationConstant))
      return step.variable("program") != no_variable && needed_[step.variable("program")];
    bool required = false;
    experiment::for_each_definition(step,
                                    [&](uint32_t variable) { required |= needed_[variable]; });
    return required;
  }

  void take(const Step& step) {
    const Value* waits = step.argument("waits");
    const auto only_awaited = [&](uint32_t variable) {
      return waits && !step.misuse &&
             std::any_of(waits->items.begin(), waits->items.end(),
                         [&](const Value& item) { return item.index == variable; });
    };
    experiment::for_each_use(step, [&](uint32_t variable) {
      if (!needed_[variable] && !only_awaited(variable)) needed_[variable] = true;
    });
    if (step.does(Action::launch) || step.is(Api::clCloneKernel))
      unset_[step.variable("kernel")].clear();
    if (builds_in_place(step)) unbuilt_.erase(step.variable("program"));
    if (step.is(Api::clCreateKernel)) unbuilt_.insert(step.variable("program"));
    if (step.is(Api::clLinkProgram))
      for (const Value& input : step.argument("inputs")->items) unbuilt_.insert(input.index);
  }

 private:
  std::vector<bool> needed_;
  std::unordered_set<uint32_t> unbuilt_;
  // By kernel that a later step launches: the indexes and lanes whose value is already taken.
  std::unordered_map<uint32_t, std::set<std::pair<uint64_t, uint16_t>>> unset_;
};

// From the first step to the last, copies those that can stay.
class SliceWriter {
 public:
  explicit SliceWriter(const Script& script) {
    for (const Variable& variable : script.variables)
      exists_.push_back(variable.kind == Variable::Kind::host ||
                        exists_.size() <= experiment::device_variable);
  }

  // False if an object of the step's is missing, or if it would change nothing.
  bool adapt(Step& step) {
    if (Value* waits = step.argument("waits"); waits && !waits->items.empty()) {
      const size_t dropped = std::erase_if(waits->items, [&](const Value& item) {
        return item.form == Value::Form::variable && !exists_[item.index];
      });
      if (dropped) *step.argument("count") = Value::of(waits->items.size());
      if (waits->items.empty()) *waits = Value();
      if (waits->items.empty() && !step.argument("event")) return false;
    }
    bool possible = true;
    experiment::for_each_use(step, [&](uint32_t variable) { possible &= exists_[variable]; });
    if (step.op == Op::check || step.op == Op::rejoin) possible &= calls_.contains(step.origin);
    if (possible && step.does(Action::set_argument) && step.status == 0) return changes(step);
    return possible;
  }

  void add(Step step) {
    experiment::for_each_definition(step, [&](uint32_t variable) { exists_[variable] = true; });
    if (step.op == Op::call) calls_.insert(step.origin);
    steps.push_back(std::move(step));
  }

  void drop_idle_stores() {
    std::erase_if(
        steps, [&](const Step& it) { return it.op == Op::store && !calls_.contains(it.origin); });
  }

  std::vector<Step> steps;

 private:
  bool changes(const Step& step) {
    Step& last = arguments_[{step.variable("kernel"), step.arguments[1].number}];
    const bool same = last.lane == step.lane &&
                      std::equal(last.arguments.begin(), last.arguments.end(),
                                 step.arguments.begin(), step.arguments.end(), same_values);
    last = step;
    return !same;
  }

  std::vector<bool> exists_;
  std::unordered_set<model::CallId> calls_;
  std::map<std::pair<uint32_t, uint64_t>, Step> arguments_;
};

// A call that nothing overlaps any more needs no rejoining, and lanes without steps go.
void close_up_lanes(std::vector<Step>& steps) {
  std::vector<Step> kept;
  std::vector<uint16_t> lanes;
  for (Step& step : steps) {
    if (step.op == Op::rejoin && kept.back().overlaps && kept.back().origin == step.origin) {
      kept.back().overlaps = false;
      continue;
    }
    const size_t lane = std::find(lanes.begin(), lanes.end(), step.lane) - lanes.begin();
    if (lane == lanes.size()) lanes.push_back(step.lane);
    step.lane = lane;
    kept.push_back(std::move(step));
  }
  steps = std::move(kept);
}

void enable_profiling(Step& creation) {
  if (Value* flags = creation.argument("flags")) {
    flags->number |= CL_QUEUE_PROFILING_ENABLE;
    return;
  }
  Value& properties = *creation.argument("properties");
  properties.form = Value::Form::list;
  for (size_t i = 0; i + 1 < properties.items.size(); i += 2) {
    if (properties.items[i].number != CL_QUEUE_PROPERTIES) continue;
    properties.items[i + 1].number |= CL_QUEUE_PROFILING_ENABLE;
    return;
  }
  properties.items.push_back(Value::of(CL_QUEUE_PROPERTIES));
  properties.items.push_back(Value::of(CL_QUEUE_PROFILING_ENABLE));
}

void time_command(Script& script, model::CallId call) {
  const auto index = script.step_of(call);
  if (!index || !script.steps[*index].argument("event") || script.steps[*index].status != 0) return;
  Step& command = script.steps[*index];
  if (command.variable("event") == no_variable)
    *command.argument("event") = Value::at(script.add({.type = Type::event}));
  const uint32_t event = command.variable("event"), queue = command.variable("queue");
  for (Step& step : script.steps)
    if (step.result == queue && queue != no_variable) enable_profiling(step);
  // The times are read at the end, when a driver may need the event's queue and context too.
  std::erase_if(script.steps, [&](const Step& step) {
    return step.does(Action::release) && !step.overlaps &&
           (step.variable("event") == event || step.variable("queue") == queue ||
            step.is(Api::clReleaseContext));
  });
}

}  // namespace

Script tidied(Script script, const Goal& goal) {
  std::vector<int> references(script.variables.size(), 1);
  std::unordered_set<model::CallId> dropped;
  const auto needless = [&](const Step& step) {
    if (step.op == Op::rejoin) return dropped.contains(step.origin);
    if (step.op != Op::call || goal.pins(step) || step.misuse) return false;
    if (step.unreturned) return script.ending == Script::Ending::normal;
    if (step.does(Action::query)) return !goal.needs_queries();
    if (step.status != 0 || step.arguments.empty() || !step.arguments[0].names_variable())
      return false;
    int& count = references[step.arguments[0].index];
    if (step.does(Action::retain)) return count++ > 0;
    return step.does(Action::release) && --count > 0;
  };
  std::vector<Step> kept;
  for (Step& step : script.steps) {
    if (!needless(step))
      kept.push_back(std::move(step));
    else if (step.overlaps)
      dropped.insert(step.origin);
  }
  script.steps = std::move(kept);
  close_up_lanes(script.steps);
  return script;
}

bool is_optional(const Step& step, const Goal& goal) {
  if (goal.pins(step) || prepares_kernel(step) || follows_its_object(step)) return false;
  if (stands_alone(step) && !step.enqueues())
    return goal.scope == Goal::Scope::pattern || step.overlaps;
  return step.op == Op::call || step.op == Op::pause || step.op == Op::poll;
}

Script sliced(const Script& script, const Selection& wanted, const Goal& goal) {
  const size_t count = script.steps.size();
  Selection taken(count);
  Needs needs(script);
  std::unordered_multimap<model::CallId, const Step*> stores;  // by the call that they serve
  for (const Step& step : script.steps)
    if (step.op == Op::store) stores.emplace(step.origin, &step);
  for (size_t i = count; i--;) {
    const Step& step = script.steps[i];
    taken[i] = needs.requires_step(step) || goal.pins(step) || (wanted[i] && stands_alone(step));
    if (!taken[i]) continue;
    needs.take(step);
    for (auto [at, end] = stores.equal_range(step.origin); at != end; ++at) needs.take(*at->second);
  }

  SliceWriter writer(script);
  for (size_t i = 0; i < count; i++) {
    const Step& original = script.steps[i];
    const bool follows = follows_its_object(original) || original.op == Op::rejoin ||
                         original.op == Op::await_callback;
    if (!taken[i] && !follows && original.op != Op::store &&
        !(wanted[i] && !prepares_kernel(original)))
      continue;
    Step step = original;
    if (!writer.adapt(step) && !(goal.pins(step) && prepares_kernel(step))) continue;
    writer.add(std::move(step));
  }
  writer.drop_idle_stores();
  close_up_lanes(writer.steps);

  Script slice{std::move(writer.steps), script.variables, script.data,  script.owned,
               script.caveats,          script.device,    script.ending};
  if (std::none_of(slice.steps.begin(), slice.steps.end(),
                   [](const Step& step) { return step.unreturned; }))
    slice.ending = Script::Ending::normal;
  return slice;
}

Script completed(Script script, const Goal& goal) {
  if (script.ending != Script::Ending::normal) return script;
  for (const Watch& watch : goal.watches)
    if (watch.measure != Watch::Measure::call) time_command(script, watch.call);

  std::set<uint32_t> busy_queues, unset_events;
  for (const Step& step : script.steps) {
    if (step.misuse && goal.pins(step)) return script;  // what a driver does next is undefined
    if (step.enqueues() && step.status == 0) busy_queues.insert(step.variable("queue"));
    if (step.is(Api::clFinish) || step.is(Api::clReleaseCommandQueue))
      busy_queues.erase(step.variable("queue"));
    if (step.is(Api::clCreateUserEvent)) unset_events.insert(step.result);
    if (step.is(Api::clSetUserEventStatus)) unset_events.erase(step.variable("event"));
  }
  if (!unset_events.empty()) return script;
  busy_queues.erase(no_variable);  // a driver may accept what is no queue
  for (const uint32_t queue : busy_queues)
    script.steps.push_back(experiment::make_call(Api::clFinish, {{"queue", Value::in(queue)}}));
  return script;
}

}  // namespace clwhy::repro
