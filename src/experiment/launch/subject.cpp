#include "experiment/launch/subject.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "experiment/script/kernel_name.hpp"
#include "experiment/script/relocation.hpp"
#include "model/describe.hpp"
#include "opencl/cl.hpp"
#include "opencl/number_types.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::experiment {
namespace {

using model::CommandId;
using model::Duration;
using model::Model;
using Origin = model::Program::Origin;

constexpr uint64_t max_store_bytes = uint64_t{16} << 30;

struct ShapeUse {
  uint64_t launches = 0;
  CommandId first;
  std::vector<Duration> times;
  std::optional<Duration> median;

  // Untimed launches rank by their number alone.
  double weight() const { return (median.value_or(Duration()).count() + 1.0) * launches; }
};

void choose_launch(Subject& subject, std::optional<uint64_t> number) {
  const Model& model = subject.model;
  std::map<model::ShapeId, ShapeUse> uses;
  for (const CommandId id : model.commands.ids()) {
    const model::Function* function = model.function_of(id);
    if (!function || function->name != subject.kernel) continue;
    if (++subject.launches == number) subject.launch = id;
    if (model.commands[id].kind != model::CommandKind::launch) continue;
    ShapeUse& use = uses[model.commands[id].shape()];
    if (!use.launches++) use.first = id;
    if (const auto time = model.run_time(id)) use.times.push_back(*time);
  }
  if (uses.empty())
    throw text::BadInput(fmt::format("`{}` was never launched successfully", subject.kernel));
  const ShapeUse* heaviest = &uses.begin()->second;
  for (auto& [shape, use] : uses) {
    std::ranges::sort(use.times);
    if (!use.times.empty()) use.median = use.times[use.times.size() / 2];
    if (use.weight() > heaviest->weight()) heaviest = &use;
  }
  if (!number) subject.launch = heaviest->first;
  if (!subject.launch)
    throw text::BadInput(fmt::format("there is no launch {}: `{}` has {}", number.value_or(0),
                                     subject.kernel, text::count(subject.launches, "launch")));
  subject.number = model::launch_number(model, subject.launch);
  if (model.commands[subject.launch].kind != model::CommandKind::launch)
    throw text::BadInput(fmt::format("launch {} of `{}` failed; `clwhy report` says why",
                                     subject.number, subject.kernel));
  subject.recorded_time = uses[model.commands[subject.launch].shape()].median;
}

// False if a part has no code.
bool add_units(Subject& subject, const model::Function& function) {
  const Model& model = subject.model;
  for (const model::Compilation& part :
       model::compilations_of(model, function.program, function.build)) {
    BuildInput& unit = subject.units.emplace_back(recorded_input(model, part));
    const std::vector<model::BlobId>& code = model.program(part.program).code;
    if (!subject.has_source() && !code.empty() && code[0] && model.blobs[code[0]].whole())
      unit.code = model.blobs[code[0]].bytes;
    if (unit.code.empty()) return false;
    for (const Header& header : unit.headers) subject.code += header.text + "\n";
    subject.code += unit.code + "\n";
    subject.options += (subject.options.empty() ? "" : " ") + unit.options;
  }
  return !subject.units.empty();
}

void find_constants(Subject& subject, model::ObjectId program, model::CallId launch) {
  const Model& model = subject.model;
  for (model::CallId id(0); id < launch; id = id.next()) {
    const model::Call& call = model.calls[id];
    if (call.api != trace::Api::clSetProgramSpecializationConstant) continue;
    if (const model::CallDetail* detail = model.detail(id);
        detail && call.object() == program && !call.status)
      subject.constants[detail->argument("id")] = detail->input("value").value_or("");
  }
}

void find_code(Subject& subject) {
  const Model& model = subject.model;
  const model::Function& function = *model.function_of(subject.launch);
  if (function.program) {
    subject.origin = model.program(function.program).origin;
    subject.link_options = function.options;
    find_constants(subject, function.program, model.commands[subject.launch].call);
    if (add_units(subject, function)) return;
  }
  throw text::BadInput(fmt::format(
      "the trace lacks the code of `{}`: {}", subject.kernel,
      subject.origin == Origin::built_in ? "it is built into the driver"
      : subject.origin == Origin::linked ? "it was linked from a binary or IL"
                                         : "record the whole run with `clwhy run --capture`"));
}

void add_store(Subject& subject, size_t index, const model::Function& function) {
  const Model& model = subject.model;
  const model::ObjectId object = subject.arguments[index].object, root = model.root_of(object);
  const model::Memory& memory = model.memory(root);
  const kernel::Parameter& parameter = function.parameter(index);
  Store store{root, memory.size, model::name_parameter(function, index)};
  store.is_image = memory.form == model::Memory::Form::image;
  if (const auto number = opencl::number_type(parameter.type.number);
      number && number->is_floating() && number->scalar != "half")
    store.float_bytes = number->scalar_bytes;
  if (store.is_image) {
    const model::Memory::Image& image = memory.image;
    store.size = opencl::product({image.width * image.pixel_bytes, image.height, image.depth}, 3);
    store.float_bytes = image.channel_type == CL_FLOAT ? 4 : 0;
  }
  // By its qualifiers, since other -D values may make a kernel write what this one does not.
  store.read_only = !parameter.changes() &&
                    (!parameter.writable || (model.memory(object).flags & CL_MEM_READ_ONLY));
  if (memory.form == model::Memory::Form::pipe || !store.size)
    throw text::BadInput(fmt::format("cannot run `{}` by itself: {} is {}", subject.kernel,
                                     store.name, store.size ? "a pipe" : "memory of unknown size"));
  for (Store& other : subject.stores) {
    if (other.root != root) continue;
    other.read_only &= store.read_only;
    if (other.float_bytes != store.float_bytes) other.float_bytes = 0;
    return;
  }
  subject.stores.push_back(store);
}

// A kernel may reach any live allocation through pointers in its arguments or its data.
void add_indirect_stores(Subject& subject) {
  const Model& model = subject.model;
  const model::CallId launch = model.commands[subject.launch].call;
  const model::ObjectId queue = model.commands[subject.launch].queue;
  Relocation live;
  std::vector<Store> others;
  for (const model::Memory& memory : model.memories) {
    const model::Object& object = model.objects[memory.object];
    if (memory.form < model::Memory::Form::svm || !memory.size || object.created > launch ||
        object.released < launch || !queue || object.context != model.objects[queue].context)
      continue;
    live.add({object.handle, memory.size});
    if (!std::ranges::count(subject.stores, memory.object, &Store::root))
      others.push_back(
          {memory.object, memory.size, model::name_object(model, memory.object), false, false});
  }
  const auto look_in = [&](std::string_view bytes) {
    live.for_each_pointer(bytes, [&](auto...) { subject.follows_pointers = true; });
  };
  for (const model::Argument& argument : subject.arguments)
    if (argument.form == model::Argument::Form::scalar) look_in(model.scalar_bytes(argument));
  for (const model::Blob& blob : model.blobs) look_in(blob.bytes);
  for (model::CallId id(0); id < launch && !others.empty(); id = id.next())
    subject.follows_pointers |=
        model.calls[id].api == Api::clSetKernelExecInfo && !model.calls[id].status &&
        model.calls[id].object() &&
        &model.functions[model.function_of_kernel(model.calls[id].object())] ==
            model.function_of(subject.launch);
  if (subject.follows_pointers)
    subject.stores.insert(subject.stores.end(), others.begin(), others.end());
}

void find_stores(Subject& subject) {
  using Form = model::Argument::Form;
  const model::Function& function = *subject.model.function_of(subject.launch);
  for (size_t i = 0; i < subject.arguments.size(); i++) {
    const model::Argument& argument = subject.arguments[i];
    const bool is_memory = argument.form == Form::memory || argument.form == Form::pointer;
    if (is_memory && argument.object) {
      add_store(subject, i, function);
    } else if (argument.form == Form::unset || (is_memory && argument.value)) {
      throw text::BadInput(
          fmt::format("cannot run `{}` by itself: the trace does not say what {} was",
                      subject.kernel, model::name_parameter(function, i)));
    }
  }
  add_indirect_stores(subject);
  double total = 0;
  for (const Store& store : subject.stores) total += static_cast<double>(store.size);
  if (total > max_store_bytes)
    throw text::BadInput(fmt::format("cannot run `{}` by itself: its arguments hold more than {}",
                                     subject.kernel, text::bytes(max_store_bytes)));
}

}  // namespace

Subject find_subject(const Model& model, const std::string& kernel,
                     std::optional<uint64_t> number) {
  Subject subject{model};
  subject.kernel = kernel_meant(model, kernel);
  choose_launch(subject, number);
  subject.size = model.shapes[model.commands[subject.launch].shape()].size;
  const unsigned dimensions = subject.size.dimensions;
  if (dimensions < 1 || dimensions > 3 || !opencl::product(subject.size.global, dimensions) ||
      (subject.size.local && !opencl::product(*subject.size.local, dimensions)))
    throw text::BadInput(
        fmt::format("launch {} of `{}` has no work-items", subject.number, subject.kernel));
  subject.arguments = model.arguments_of(subject.launch);
  subject.device = model.device_of(subject.launch);
  subject.recorded_target =
      target_of(model, subject.device ? subject.device->object : model::ObjectId(), "");
  find_code(subject);
  find_stores(subject);
  return subject;
}

}  // namespace clwhy::experiment
