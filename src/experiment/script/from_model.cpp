// Puts the steps of all threads in one order. Calls take turns in the order in which they began.
// One that waited while other threads went on gives up its turn early, and rejoins where it
// returned.
#include "experiment/script/from_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "experiment/script/contents.hpp"
#include "opencl/cl.hpp"
#include "os/signals.hpp"
#include "text/units.hpp"

namespace clwhy::experiment {
namespace {

using model::CallId;
using model::Duration;
using model::Time;

constexpr Duration longest_pause = std::chrono::seconds(2);
constexpr Duration shortest_hang = std::chrono::milliseconds(500);

class Sequencer {
 public:
  Sequencer(const model::Model& model, model::ProcessId process, const ScriptOptions& options,
            Script& script)
      : model_(model),
        process_(process),
        options_(options),
        script_(script),
        translator_(model, process, script, addresses_),
        contents_(model, script, addresses_),
        last_call_(model.threads.size()) {}

  void run() {
    std::vector<CallId> calls;
    for (const CallId id : model_.calls.ids()) {
      if (!ours(model_.calls[id].thread)) continue;
      calls.push_back(id);
      last_call_[model_.calls[id].thread.index()] = id;
    }
    for (const model::Command& command : model_.commands)
      if (command.completed_by) completing_.insert(command.completed_by);
    for (size_t i = 0; i < calls.size(); i++) {
      catch_up(model_.calls[calls[i]].begin);
      add_call(calls[i], i + 1 < calls.size() ? model_.calls[calls[i + 1]].begin : Time::max());
    }
    catch_up(Time::max());
    addresses_.finish(script_);
  }

 private:
  struct Open {
    CallId call;
    uint16_t lane;
  };

  bool ours(model::ThreadId thread) const { return model_.threads[thread].process == process_; }

  void add(Step step, uint16_t lane) {
    step.lane = lane;
    script_.steps.push_back(std::move(step));
  }
  void add(std::vector<Step> steps, uint16_t lane) {
    for (Step& step : steps) add(std::move(step), lane);
  }

  // `wanted`, unless a call is open there.
  uint16_t free_lane(uint16_t wanted = 0) const {
    const auto busy = [&](uint16_t lane) {
      return std::any_of(open_.begin(), open_.end(), [&](Open open) { return open.lane == lane; });
    };
    if (!busy(wanted)) return wanted;
    uint16_t lane = 0;
    while (busy(lane)) lane++;
    return lane;
  }

  // A thread that has made its last call leaves its lane to the next.
  uint16_t lane_of(CallId id) {
    const model::Call& call = model_.calls[id];
    if (call.in_callback) return free_lane();
    auto owner = std::find(owners_.begin(), owners_.end(), call.thread);
    if (owner == owners_.end())
      owner = std::find_if(owners_.begin(), owners_.end(),
                           [&](model::ThreadId thread) { return last_call_[thread.index()] < id; });
    if (owner == owners_.end()) owner = owners_.emplace(owner);
    *owner = call.thread;
    return free_lane(owner - owners_.begin());
  }

  // Adds the returns and the callbacks that came before `now`.
  void catch_up(Time now) {
    for (;;) {
      const auto returns_at = [&](Open open) {
        return model_.calls[open.call].returned ? model_.calls[open.call].end : Time::max();
      };
      const auto first = std::min_element(open_.begin(), open_.end(), [&](Open a, Open b) {
        return returns_at(a) < returns_at(b);
      });
      const Time returned = first == open_.end() ? Time::max() : returns_at(*first);
      const bool more = next_callback_ < model_.callbacks.size();
      if (more && model_.callbacks[next_callback_].begin <= std::min(now, returned)) {
        await(model_.callbacks[next_callback_++]);
      } else if (returned <= now && returned != Time::max()) {
        const Open open = *first;
        open_.erase(first);
        rejoin(open);
      } else {
        return;
      }
    }
  }

  void rejoin(Open open) {
    if (script_.steps.back().overlaps && script_.steps.back().origin == open.call)
      script_.steps.back().overlaps = false;
    else
      add(Step{.op = Step::Op::rejoin, .origin = open.call}, open.lane);
    add(contents_.checks_after(open.call), open.lane);
    busy_since_ = std::max(busy_since_, model_.calls[open.call].end);
  }

  // The recorded driver ran this command unflushed; another need not.
  void flush_for(model::CommandId id, CallId now, uint16_t lane) {
    const model::Command& command = model_.commands[id];
    const uint32_t queue = translator_.variable_of(command.queue);
    if (queue == no_variable || command.flushed_by < now) return;
    if (model_.objects[command.queue].released < now) return;
    add(make_call(Api::clFlush, {{"queue", Value::in(queue)}}), lane);
  }

  void await(const model::Callback& callback) {
    const auto flag = flags_.find({callback.object, std::max(callback.status, CL_COMPLETE)});
    if (callback.registered_with != Api::clSetEventCallback || flag == flags_.end()) return;
    const uint16_t lane = free_lane();
    if (callback.command) flush_for(callback.command, callback.first_call, lane);
    add(Step{.op = Step::Op::await_callback,
             .origin = flag->second.first,
             .arguments = {Value::in(flag->second.second)}},
        lane);
    flags_.erase(flag);
    if (callback.command && callback.status <= CL_COMPLETE)
      add(contents_.checks_after(callback.command), lane);
    busy_since_ = std::max(busy_since_, callback.begin);
  }

  // A status query that showed a command complete: the program went on only then.
  void poll(CallId id, uint16_t lane) {
    const model::ObjectId event = model_.calls[id].object();
    const uint32_t variable = translator_.variable_of(event);
    if (variable == no_variable || model_.objects[event].type != Type::event) return;
    if (const model::CommandId command = model_.command_of_event(event))
      flush_for(command, id, lane);
    add(Step{.op = Step::Op::poll, .origin = id, .arguments = {Value::in(variable)}}, lane);
    add(contents_.checks_after(id), lane);
    busy_since_ = model_.calls[id].end;
  }

  void pause_before(CallId id, uint16_t lane) {
    const Time begin = model_.calls[id].begin;
    Duration gap = begin - busy_since_;
    for (; next_own_work_ < model_.own_work.size(); next_own_work_++) {
      const model::OwnWork& work = model_.own_work[next_own_work_];
      if (work.end > begin) break;
      if (ours(work.thread)) gap -= work.end - work.begin;
    }
    const bool matters = options_.idle_pauses || !open_.empty() || id <= outstanding_until_;
    if (script_.steps.empty() || gap < options_.shortest_pause || !matters) return;
    if (id.index() <= model_.past.calls || begin < model_.run.from)
      return;  // calls are missing there
    const uint64_t ns = std::min(gap, longest_pause).count();
    add(Step{.op = Step::Op::pause, .origin = id, .arguments = {Value::of(ns)}}, lane);
  }

  void add_call(CallId id, Time next_begin) {
    const model::Call& call = model_.calls[id];
    const bool polls = call.action() == trace::Action::query && completing_.contains(id);
    if (polls) poll(id, lane_of(id));
    std::vector<Step> steps = translator_.translate(id);
    if (steps.empty()) return;

    const uint16_t lane = lane_of(id);
    pause_before(id, lane);
    add(contents_.before(steps[0]), lane);
    if (steps[0].is(Api::clSetEventCallback) && !call.status)
      flags_.emplace(
          std::pair(call.object(), static_cast<int>(steps[0].argument("status")->number)),
          std::pair(id, steps[0].variable("user_data")));
    const bool waits =
        model_.wait_of(id) || !call.returned || call.duration() >= model::Model::slow_call;
    // What a build's callback does needs the build to be over, even if the call is not.
    const bool calls_back = call.action() == trace::Action::build && call.returned &&
                            model_.detail(id)->argument("notify");
    const bool overlaps = waits && !calls_back && steps.size() == 1 && next_begin < call.end;
    steps[0].overlaps = overlaps;
    add(std::move(steps), lane);
    if (overlaps)
      open_.push_back({id, lane});
    else
      add(contents_.checks_after(id), lane);
    busy_since_ = std::max(busy_since_, overlaps ? call.begin : call.end);
    if (call.command() && !call.status)
      outstanding_until_ =
          std::max(outstanding_until_, model_.commands[call.command()].completed_by);
  }

  const model::Model& model_;
  model::ProcessId process_;
  ScriptOptions options_;
  Script& script_;
  Addresses addresses_;
  Translator translator_;
  Contents contents_;

  std::vector<CallId> last_call_;        // by thread
  std::vector<model::ThreadId> owners_;  // by lane
  std::vector<Open> open_;
  std::unordered_set<CallId> completing_;
  // Callbacks to come, by event and status: the call that set each, and its flag.
  std::multimap<std::pair<model::ObjectId, int>, std::pair<CallId, uint32_t>> flags_;
  size_t next_callback_ = 0, next_own_work_ = 0;
  Time busy_since_;
  CallId outstanding_until_{0};
};

bool in_process(const model::Model& model, CallId call, model::ProcessId process) {
  return call && model.threads[model.calls[call].thread].process == process;
}

// The one with most commands; failing that, any that a context has.
void choose_recorded_device(const model::Model& model, model::ProcessId process, Script& script) {
  std::map<model::ObjectId, size_t> commands;
  for (const model::Command& command : model.commands)
    if (command.queue && in_process(model, command.call, process))
      commands[model.queue(command.queue).device]++;
  for (const model::Context& context : model.contexts)
    if (!script.device && !context.devices.empty()) script.device = context.devices[0];
  size_t most = 0;
  for (const auto& [device, count] : commands)
    if (device && count > most) script.device = device, most = count;
  if (commands.size() > 1) script.note("several devices: one does the work of them all");
}

Script::Ending ending_of(const model::Model& model, model::ProcessId process) {
  if (model.processes[process].ended || model.run.is_cut) return Script::Ending::normal;
  bool in_driver = false, stuck = false;
  for (const CallId call : model.unreturned_calls) {
    if (!in_process(model, call, process)) continue;
    in_driver = true;
    stuck |= model.calls[call].duration() >= shortest_hang;
  }
  const int signal = model.run.how == trace::run_end::How::signalled ? model.run.code : 0;
  if (!os::is_crash(signal)) return stuck ? Script::Ending::hang : Script::Ending::normal;
  // A program that dies in its own code does so for reasons that no replay has.
  return in_driver ? Script::Ending::crash : Script::Ending::normal;
}

}  // namespace

Script make_script(const model::Model& model, model::ProcessId process,
                   const ScriptOptions& options) {
  if (model.calls.size() > max_calls + model.past.calls)
    throw text::BadInput(fmt::format("the trace has {} calls, and replay takes {} at most",
                                     text::count(model.calls.size()), text::count(max_calls)));
  Script script;
  choose_recorded_device(model, process, script);
  script.ending = ending_of(model, process);
  Sequencer(model, process, options, script).run();
  return script;
}

std::string nothing_to_replay(const model::Model& model) {
  return "the trace shows no OpenCL context being made, so it has nothing to run again" +
         (model.run.complete() ? "" : "; it is incomplete: " + model.run.missing[0]);
}

std::vector<model::ProcessId> replayable_processes(const model::Model& model) {
  std::vector<size_t> calls(model.processes.size());
  std::vector<model::ProcessId> found;
  for (const model::Call& call : model.calls) {
    const model::ProcessId process = model.threads[call.thread].process;
    calls[process.index()]++;
    const bool makes_context =
        call.api == Api::clCreateContext || call.api == Api::clCreateContextFromType;
    if (makes_context && !call.status && !std::count(found.begin(), found.end(), process))
      found.push_back(process);
  }
  std::stable_sort(found.begin(), found.end(), [&](model::ProcessId a, model::ProcessId b) {
    return calls[a.index()] > calls[b.index()];
  });
  return found;
}

uint64_t packed_size(const model::Memory& memory) {
  const model::Memory::Image& image = memory.image;
  return memory.form == model::Memory::Form::image
             ? image.width * image.height * image.depth * image.pixel_bytes
             : memory.size;
}

std::vector<size_t> changeable_arguments(const model::Model& model, model::CommandId command) {
  const model::Function* function = model.function_of(command);
  const auto arguments = model.arguments_of(command);
  std::vector<size_t> positions;
  for (size_t i = 0; i < arguments.size(); i++)
    if (arguments[i].object && arguments[i].form != model::Argument::Form::sampler &&
        (!function || function->parameter(i).may_change()))
      positions.push_back(i);
  return positions;
}

model::FunctionId function_in(const model::Model& model, const Script& script, uint32_t variable) {
  if (variable == no_variable || script.variables[variable].type != Type::kernel) return {};
  return model.function_of_kernel(script.variables[variable].object);
}

}  // namespace clwhy::experiment
