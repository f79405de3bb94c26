#include "experiment/check/stand_in_data.hpp"

#include <unordered_set>

#include "experiment/script/from_model.hpp"
#include "experiment/script/support.hpp"
#include "experiment/script/translator.hpp"
#include "opencl/cl.hpp"
#include "opencl/number_types.hpp"

namespace clwhy::experiment {
namespace {

using MemoryForm = model::Memory::Form;

// Some bytes of the host's that go to the device.
struct Upload {
  model::ObjectId memory;
  const Value* pointer = nullptr;
  uint64_t offset = 0, size = 0;  // the offset is in the memory
};

std::optional<Upload> upload_of(const model::Model& model, const Script& script, const Step& step) {
  if (step.op != Step::Op::call || step.status != 0 || !step.origin) return std::nullopt;
  if (const Value* host = step.argument("host"); host && step.result != no_variable) {
    const model::Memory& memory = model.memory(script.variables[step.result].object);
    if (host->form != Value::Form::variable) return std::nullopt;
    return Upload{memory.object, host, 0, packed_size(memory)};
  }
  const model::CommandId command = model.calls[step.origin].command();
  const auto transfer = command ? model.transfer_of(command) : std::nullopt;
  if (!transfer || !transfer->dst.memory || step.does(trace::Action::map)) return std::nullopt;
  Upload upload{transfer->dst.memory, nullptr, transfer->dst.offset, transfer->bytes()};
  if (step.does(trace::Action::unmap)) {
    if (transfer->map_flags != CL_MAP_READ) upload.pointer = step.argument("pointer");
  } else if (transfer->src.present() && !transfer->src.memory) {
    upload.pointer = step.argument("src");
    upload.size = transfer->src.offset - model.detail(step.origin)->argument("src") +
                  span_of(transfer->src, *transfer);
  }
  if (!upload.pointer || upload.pointer->form != Value::Form::variable) return std::nullopt;
  return upload;
}

// By call.
std::map<model::CallId, Upload> uploads_without_data(const model::Model& model,
                                                     const Script& script) {
  std::map<model::CallId, Upload> uploads;
  for (const Step& step : script.steps)
    if (const auto upload = upload_of(model, script, step)) uploads[step.origin] = *upload;
  if (model.run.fact("capture") != "on") return uploads;
  // A capture lacks only what is past its limit. An upload of what a read has yet to bring has no
  // contents of its own.
  std::unordered_set<model::CallId> too_large;
  for (const model::Content& content : model.contents)
    if (content.blob && !model.blobs[content.blob].whole()) too_large.insert(content.call);
  std::erase_if(uploads, [&](const auto& it) { return !too_large.contains(it.first); });
  return uploads;
}

bool is_written_unseen(const model::Memory& memory) {
  return memory.shared || memory.form == MemoryForm::usm_host ||
         memory.form == MemoryForm::usm_shared ||
         (memory.form == MemoryForm::svm && memory.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);
}

// Its bytes, and whether it is a float or a double.
using Scalar = std::pair<unsigned, bool>;

// By the buffer that holds an argument, as the first kernel that says so declares it.
std::map<model::ObjectId, Scalar> declared_scalars(const model::Model& model) {
  std::map<model::ObjectId, Scalar> scalars;
  for (const model::CommandId id : model.commands.ids()) {
    const model::Function* function = model.function_of(id);
    const auto arguments = model.arguments_of(id);
    for (size_t i = 0; function && i < arguments.size(); i++) {
      if (!arguments[i].object || arguments[i].form == model::Argument::Form::sampler) continue;
      if (const auto number = opencl::number_type(function->parameter(i).type.number))
        scalars.try_emplace(model.root_of(arguments[i].object), number->scalar_bytes,
                            number->is_floating() && number->scalar_bytes >= sizeof(float));
    }
  }
  return scalars;
}

std::string made_up_bytes(Scalar scalar, uint64_t offset, uint64_t size, StandInData choice) {
  const auto [width, is_real] = scalar;
  const bool distinct = choice == StandInData::distinct;
  std::string bytes(size, '\0');
  for (uint64_t at = 0; at + width <= size && (is_real || distinct); at += width) {
    const uint64_t number = (offset + at) / width + 1;
    const double real = distinct ? (static_cast<double>(number) + 0.5) * (number % 2 ? 1 : -1)
                                 : 0.5 + static_cast<double>(number * 37 % 101) / 101;
    const auto single = static_cast<float>(real);
    const void* reals = width == sizeof real ? static_cast<const void*>(&real) : &single;
    std::memcpy(&bytes[at], is_real ? reals : &number, width);
  }
  return bytes;
}

}  // namespace

std::vector<Input> inputs_of_commands(const model::Model& model, model::ProcessId process,
                                      const Script& script, const Outcome& outcome) {
  const auto lacking = uploads_without_data(model, script);
  std::unordered_set<model::CallId> repeated;
  for (size_t i = 0; i < script.steps.size(); i++)
    if (script.steps[i].enqueues() && outcome.results[i].begun && !outcome.results[i].status)
      repeated.insert(script.steps[i].origin);
  // Allocations may point into each other, so they count as one.
  std::map<model::ObjectId, Input> held;
  const auto contents = [&](model::ObjectId memory) -> Input& {
    const model::ObjectId root = model.root_of(memory);
    return held[model.memory(root).form >= MemoryForm::svm ? model::ObjectId() : root];
  };
  const auto spoil = [&](model::ObjectId memory, Input by) {
    contents(memory) = std::max(contents(memory), by);
  };
  for (const model::Memory& memory : model.memories)
    if (is_written_unseen(memory) || model.run.has_gaps)
      spoil(memory.object, Input::unknown);
    else if (lacking.contains(model.objects[memory.object].created))
      spoil(memory.object, Input::stand_in);

  std::vector<Input> inputs(model.commands.size());
  for (const model::CommandId id : model.commands.ids()) {
    const model::Command& command = model.commands[id];
    if (command.kind >= model::CommandKind::user_event ||
        model.threads[model.call_of(id).thread].process != process)
      continue;
    Input& input = inputs[id.index()] = !repeated.contains(command.call) ? Input::unknown
                                        : lacking.contains(command.call) ? Input::stand_in
                                                                         : Input::recorded;
    model.for_each_memory(id, [&](model::ObjectId one) { input = std::max(input, contents(one)); });
    if (input == Input::recorded) continue;
    if (const auto transfer = model.transfer_of(id); transfer && transfer->dst.memory)
      spoil(transfer->dst.memory, input);
    for (const size_t index : changeable_arguments(model, id))
      spoil(model.arguments_of(id)[index].object, input);
    // It does not say which memory it writes.
    if (model.call_of(id).api == Api::clEnqueueCommandBufferKHR ||
        model.call_of(id).api == Api::clEnqueueNativeKernel)
      for (const model::Memory& memory : model.memories) spoil(memory.object, input);
  }
  return inputs;
}

Script with_stand_in_data(const model::Model& model, Script script, StandInData choice) {
  const auto lacking = uploads_without_data(model, script);
  const auto scalars = declared_scalars(model);
  std::map<std::tuple<Scalar, uint64_t, uint64_t>, Value> made;
  std::vector<Step> steps;
  for (const Step& step : script.steps) {
    if (const auto found = lacking.find(step.origin);
        found != lacking.end() && step.is(core_equivalent(model.calls[step.origin].api))) {
      const Upload& upload = found->second;
      const auto declared = scalars.find(model.root_of(upload.memory));
      const Scalar scalar =
          declared == scalars.end() ? Scalar(sizeof(int32_t), false) : declared->second;
      const auto [bytes, is_new] = made.try_emplace({scalar, upload.offset, upload.size});
      if (is_new)
        bytes->second = script.add(Data::Role::contents,
                                   made_up_bytes(scalar, upload.offset, upload.size, choice));
      steps.push_back(make_store(*upload.pointer, bytes->second, upload.size, step.lane));
      steps.back().origin = step.origin;
    }
    steps.push_back(step);
  }
  script.steps = std::move(steps);
  return script;
}

}  // namespace clwhy::experiment
