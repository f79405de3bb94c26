#include "experiment/launch/inputs.hpp"

#include <algorithm>

#include "experiment/engine/child.hpp"
#include "experiment/engine/engine.hpp"
#include "experiment/launch/handles.hpp"
#include "experiment/script/from_model.hpp"

namespace clwhy::experiment {
namespace {

std::optional<std::string> why_not_captured(const model::Model& model, model::CallId launch) {
  if (model.run.fact("capture") != "on") return "the run was recorded without --capture";
  for (const model::Content& content : model.contents)
    if (content.direction == trace::content::Direction::to_device && content.call < launch &&
        !(content.blob && model.blobs[content.blob].whole()))
      return "the capture reached its size limit before this launch";
  return std::nullopt;
}

template <class Float>
void fill_with_floats(Float* values, size_t count, uint32_t seed) {
  for (size_t i = 0; i < count; i++) {
    seed = seed * 1664525 + 1013904223;
    values[i] = static_cast<Float>(0.5 + (seed >> 16) / 65536.0);
  }
}

}  // namespace

void read_replayed(const model::Memory& memory, uint64_t size, void* handle, const Cl& cl,
                   cl_command_queue queue, char* into) {
  using Form = model::Memory::Form;
  if (!handle) throw DriverRefused("an argument could not be made again");
  if (memory.form >= Form::svm)
    return require(cl.clEnqueueSVMMemcpy(queue, CL_TRUE, into, handle, size, 0, nullptr, nullptr),
                   "reading an allocation");
  // By way of a copy, since the host may have been denied access.
  cl_context context = nullptr;
  cl.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, nullptr);
  const auto copy = create("clCreateBuffer", cl.clReleaseMemObject, cl.clCreateBuffer, context,
                           CL_MEM_READ_WRITE, size, nullptr);
  const size_t origin[3] = {};
  const size_t region[3] = {memory.image.width, memory.image.height, memory.image.depth};
  const auto from = static_cast<cl_mem>(handle);
  require(memory.form == Form::image
              ? cl.clEnqueueCopyImageToBuffer(queue, from, copy.get(), origin, region, 0, 0,
                                              nullptr, nullptr)
              : cl.clEnqueueCopyBuffer(queue, from, copy.get(), 0, 0, size, 0, nullptr, nullptr),
          "copying an argument");
  require(cl.clFinish(queue), "clFinish");
  require(cl.clEnqueueReadBuffer(queue, copy.get(), CL_TRUE, 0, size, into, 0, nullptr, nullptr),
          "reading an argument");
}

Inputs::Inputs(const Subject& subject) : subject_(subject) {
  for (const Store& store : subject.stores) contents_.emplace_back(store.size);
}

std::optional<std::string> Inputs::replay(const std::string& device,
                                          std::vector<std::string>& notes) {
  const model::Model& model = subject_.model;
  const model::Command& launch = model.commands[subject_.launch];
  if (auto reason = why_not_captured(model, launch.call)) return reason;
  const model::Call& call = model.calls[launch.call];
  Script script =
      with_recorded_headers(model, make_script(model, model.threads[call.thread].process));
  for (const Script::Caveat& caveat : script.caveats) notes.push_back(not_replayed(caveat.text));
  const std::optional<size_t> step = script.step_of(launch.call);
  if (!step) return "the launch cannot be replayed";
  script = settled(std::move(script), *step);
  const auto replay_and_read = [&] {
    const Cl cl = open_opencl();
    Engine engine(script, cl, subject_.target(device));
    engine.run(script.steps.size());
    for (size_t i = 0; i < *step; i++)
      if (script.steps[i].enqueues() && differs(script.steps[i], engine.result(i)))
        throw DriverRefused(fmt::format("an earlier {} ended otherwise than in the recording",
                                        trace::name_of(script.steps[i].api)));
    for (size_t i = 0; i < contents_.size(); i++) {
      const Store& store = subject_.stores[i];
      read_replayed(model.memory(store.root), store.size, engine.handle<void*>(store.root), cl,
                    engine.handle<cl_command_queue>(launch.queue), contents_[i].as<char>());
      engine.restore_pointers({contents_[i].as<char>(), store.size});
    }
  };
  try {
    const os::ChildResult child =
        run_quietly(replay_and_read,
                    {.time_limit = std::chrono::minutes(2) + 20 * call.begin.time_since_epoch()});
    if (child.succeeded()) return std::nullopt;
    return "the replay up to this launch " + child.describe();
  } catch (const std::runtime_error& error) {
    return fmt::format("the replay up to this launch failed: {}", error.what());
  }
}

void Inputs::make_up() {
  for (size_t i = 0; i < contents_.size(); i++) {
    const Store& store = subject_.stores[i];
    std::fill_n(contents_[i].as<char>(), store.size, 0);
    if (store.float_bytes == 4) fill_with_floats(contents_[i].as<float>(), store.size / 4, i);
    if (store.float_bytes == 8) fill_with_floats(contents_[i].as<double>(), store.size / 8, i);
  }
}

}  // namespace clwhy::experiment
