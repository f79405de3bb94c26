#include "experiment/check/first_difference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "experiment/check/stand_in_data.hpp"
#include "experiment/engine/engine.hpp"
#include "experiment/engine/other_data.hpp"
#include "experiment/engine/unwritten.hpp"
#include "experiment/launch/handles.hpp"
#include "experiment/launch/inputs.hpp"
#include "experiment/script/from_model.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"
#include "text/words.hpp"
#include "trace/read_sample.hpp"

namespace clwhy::experiment {
namespace {

struct LaunchDifference {
  model::CommandId launch;
  size_t argument = 0;
  Deviation deviation;
};

// In shared memory, so that it outlives a replay that crashes.
struct SideBySide {
  LaunchDifference rounding, larger;  // the first of each
  uint64_t compared = 0;
  model::CommandId running;
  size_t side = 0;  // 0 is the recorded device
};

std::string name_launch(const model::Model& model, model::CommandId launch) {
  return fmt::format("launch {} of {} ({})", text::count(launch_number(model, launch)),
                     describe_command(model, launch),
                     describe_site(model, model.commands[launch].call));
}

// "element 7 is 1.5 on A and 2 on B".
std::string describe_element(const Deviation& deviation, uint64_t offset, std::string_view here,
                             std::string_view there) {
  const Element element = deviation.element;
  return fmt::format("{} {}, which is {} {} and {} {}", element.bytes == 1 ? "byte" : "element",
                     text::count(offset / element.bytes),
                     format_element(element, deviation.first.found), here,
                     format_element(element, deviation.first.expected), there);
}

// A launch may wait for another queue, which the program flushes only later.
Script with_flushes(Script script) {
  std::vector<Step> steps;
  for (const Step& step : script.steps) {
    steps.push_back(step);
    if (!step.enqueues() || step.overlaps || step.status != 0 || step.misuse) continue;
    steps.push_back(make_call(Api::clFlush, {{"queue", *step.argument("queue")}}));
    steps.back().lane = step.lane;
  }
  script.steps = std::move(steps);
  return script;
}

// One device's replay.
class Side {
 public:
  Side(const model::Model& model, const Script& script, const Cl& cl, const Target& target)
      : model_(model), cl_(cl), engine_(script, cl, target) {}

  // False if the launch failed.
  bool finish_launch(size_t step, model::CommandId launch) {
    engine_.run(step + 1);
    while (engine_.result(step).state != StepResult::done) std::this_thread::yield();
    queue_ = static_cast<cl_command_queue>(handle(model_.commands[launch].queue));
    return !engine_.result(step).status && cl_.clFinish(queue_) == CL_SUCCESS;
  }

  std::string read(model::ObjectId memory) {
    std::string bytes(packed_size(model_.memory(memory)), '\0');
    read_replayed(model_.memory(memory), bytes.size(), handle(memory), cl_, queue_, bytes.data());
    engine_.restore_pointers(bytes);
    return bytes;
  }

 private:
  void* handle(model::ObjectId object) {
    void*& known = handles_[object];
    return known ? known : known = engine_.handle<void*>(object);
  }

  const model::Model& model_;
  const Cl& cl_;
  Engine engine_;
  cl_command_queue queue_ = nullptr;
  std::map<model::ObjectId, void*> handles_;
};

void compare_launch(const model::Model& model, model::CommandId launch, std::span<Side, 2> sides,
                    SideBySide& state) {
  for (const size_t index : changeable_arguments(model, launch)) {
    const model::ObjectId memory = model.arguments_of(launch)[index].object;
    if (model.memory(memory).form == model::Memory::Form::pipe) continue;
    const std::string expected = sides[0].read(memory), found = sides[1].read(memory);
    if (expected == found) continue;
    const Deviation deviation = deviation_in(model, memory, launch.next(), expected, found);
    LaunchDifference& first = deviation.within_rounding() ? state.rounding : state.larger;
    if (!first.launch) first = {launch, index, deviation};
  }
  state.compared++;
}

void run_side_by_side(const model::Model& model, const Script& script, const Target& target,
                      SideBySide& state) {
  const Cl cl = open_opencl();
  Side sides[] = {{model, script, cl, {"", target.recorded_device, target.workspace}},
                  {model, script, cl, target}};
  std::set<uint32_t> unset_events;  // while there is one, a wait might never end
  for (size_t i = 0; i < script.steps.size() && !state.larger.launch; i++) {
    const Step& step = script.steps[i];
    if (step.is(Api::clCreateUserEvent)) unset_events.insert(step.result);
    if (step.is(Api::clSetUserEventStatus)) unset_events.erase(step.variable("event"));
    if (!step.does(trace::Action::launch) || step.status != 0 || !unset_events.empty()) continue;
    state.running = model.calls[step.origin].command();
    for (state.side = 0; state.side < std::size(sides); state.side++)
      if (!sides[state.side].finish_launch(i, state.running)) throw DriverRefused("failed");
    state.side = 1;
    compare_launch(model, state.running, sides, state);
  }
}

// The last launch before a read that may have written its memory, or what was copied there.
model::CommandId last_writer(const model::Model& model, model::CommandId read) {
  model::ObjectId root = model.root_of(model.transfer_of(read)->src.memory);
  for (size_t i = read.index(); i--;) {
    const model::CommandId id(i);
    const auto copy = model.transfer_of(id);
    if (copy && copy->src.memory && copy->dst.memory && model.root_of(copy->dst.memory) == root)
      root = model.root_of(copy->src.memory);
    if (model.commands[id].kind != model::CommandKind::launch) continue;
    for (const size_t index : changeable_arguments(model, id))
      if (model.root_of(model.arguments_of(id)[index].object) == root) return id;
  }
  return {};
}

}  // namespace

ResultComparison compare_devices(const model::Model& model, const Script& script,
                                 const PlaySettings& settings, const std::string& device) {
  const Script filled = with_stand_in_data(model, script, StandInData::harmless);
  const Script prepared = with_flushes(with_memory_preset(model, filled, 0));
  const os::SharedMemory shared(sizeof(SideBySide));
  SideBySide& state = *shared.as<SideBySide>() = {};
  std::string trouble;
  try {
    const os::ChildResult child =
        run_quietly([&] { run_side_by_side(model, prepared, settings.target, state); },
                    {.time_limit = 2 * settings.step_limit});
    if (!child.succeeded()) trouble = child.describe();
  } catch (const std::runtime_error&) {
    trouble = "failed";
  }

  const std::string& recorded = settings.target.recorded_device;
  const auto describe = [&](const LaunchDifference& it, std::string_view how) {
    const Deviation& deviation = it.deviation;
    return fmt::format(
        "Results first differ {} after {}, in {}, its {}: {} of {}. The first {}is {}.", how,
        name_launch(model, it.launch),
        describe_object(model, model.arguments_of(it.launch)[it.argument].object),
        name_parameter(*model.function_of(it.launch), it.argument),
        text::count(deviation.differing),
        text::count(deviation.compared, deviation.element.bytes == 1 ? "byte" : "element"),
        deviation.within_rounding() ? "" : "that is far off ",
        describe_element(deviation, deviation.first.at, "on " + device, "on " + recorded));
  };
  ResultComparison result{.differs = static_cast<bool>(state.larger.launch)};
  std::vector<std::string>& said = result.paragraphs;
  if (state.rounding.launch)
    said.push_back(describe(state.rounding, "by what rounding can explain") +
                   (result.differs ? " Later launches may magnify that." : ""));
  if (result.differs) said.push_back(describe(state.larger, "by more than rounding"));
  if (said.empty() && state.compared)
    said.push_back(fmt::format("Both devices wrote the same bytes in {}.",
                               text::count(state.compared, "launch")));
  const auto launches =
      static_cast<uint64_t>(std::ranges::count_if(script.steps, [](const Step& it) {
        return it.does(trace::Action::launch) && it.status == 0;
      }));
  if (!trouble.empty() && state.running)
    said.push_back(fmt::format("Not compared: {} and what follows, since the replay on {} {}.",
                               name_launch(model, state.running), state.side ? device : recorded,
                               trouble));
  else if (!trouble.empty())
    said.push_back(fmt::format("Nothing was compared, since the replay {}.", trouble));
  else if (!result.differs && state.compared < launches)
    said.push_back(fmt::format("Not compared: {} that a user event may hold back.",
                               text::count(launches - state.compared, "launch")));
  if (state.compared && filled.steps.size() > script.steps.size())
    said.emplace_back(
        "Both ran on made-up values, since the trace lacks what the program uploaded. Record with "
        "`clwhy run --capture` to compare on the real data.");
  return result;
}

ResultComparison compare_with_recording(const model::Model& model, const Script& script,
                                        const PlaySettings& settings) {
  if (!script.count(Step::Op::check)) return {};
  const Outcome outcome = play(script, settings);
  const std::vector<size_t> excused = checks_of_unwritten_memory(model, script, settings, outcome);
  const auto deviations = deviations_of_reads(model, script, outcome);
  const auto is_rounding = [&](size_t step) {
    const auto found = deviations.find(step);
    return found != deviations.end() && found->second.differing && found->second.within_rounding();
  };
  uint64_t compared = 0;
  std::optional<size_t> first;
  for (size_t i = 0; i < script.steps.size(); i++) {
    const Outcome::Result& result = outcome.results[i];
    if (script.steps[i].op != Step::Op::check || !result.done || !result.made ||
        std::ranges::binary_search(excused, i))
      continue;
    compared++;
    if (result.status && (!first || (is_rounding(*first) && !is_rounding(i)))) first = i;
  }
  if (!first)
    return {{fmt::format("{} of {} gave the recorded bytes{}.", text::count(compared),
                         text::count(script.count(Step::Op::check), "read"),
                         compared < script.count(Step::Op::check)
                             ? "; the others were not reached, or take in memory that nothing wrote"
                             : "")}};

  const model::CallId call = script.steps[*first].origin;
  const model::CommandId read = model.calls[call].command();
  const model::Transfer transfer = *model.transfer_of(read);
  std::string said =
      fmt::format("Results first differ from the recording{} in the read at {}, of {}.",
                  is_rounding(*first) ? ", by what rounding can explain," : "",
                  describe_site(model, call), describe_object(model, transfer.src.memory));
  if (const model::CommandId writer = last_writer(model, read))
    said += fmt::format(" The last that may have written it is {}.", name_launch(model, writer));
  if (const auto found = deviations.find(*first);
      found != deviations.end() && found->second.differing) {
    const uint64_t at = found->second.first.at, row = at / transfer.extent[0];
    const uint64_t offset = transfer.src.offset + at % transfer.extent[0] +
                            row % transfer.extent[1] * transfer.src.row_pitch +
                            row / transfer.extent[1] * transfer.src.slice_pitch;
    said += fmt::format(
        " The first difference{} is at {}.",
        transfer.bytes() > trace::max_sample_size ? " in the sample that the trace keeps" : "",
        describe_element(found->second, offset, "here", "in the recording"));
  }
  return {{said}, !is_rounding(*first)};
}

}  // namespace clwhy::experiment
