#include "experiment/script/translator.hpp"

#include <algorithm>
#include <cstring>

#include "experiment/script/support.hpp"
#include "opencl/cl.hpp"
#include "opencl/names.hpp"

namespace clwhy::experiment {
namespace {

using model::ObjectId;
using trace::Action;

constexpr uint64_t max_failed_extent = 64 << 20;  // a rejected call's sizes may be nonsense
constexpr uint64_t max_answer = 64 << 10;         // and a query may offer any room
constexpr uint64_t unreadable_address = 8;
constexpr std::string_view needs_missing_object =
    "calls on objects that were left out, or made before the recording began";

// At least what a new buffer or image takes from its host pointer.
uint64_t host_bytes_of_creation(const model::CallDetail& detail) {
  if (!detail.input("format")) return detail.argument("size");
  const trace::List format = detail.list("format"), desc = detail.list("desc");
  const auto field = [&](size_t index, std::string_view name) {
    return desc.empty() ? detail.argument(name) : desc[index];
  };
  // The fields that an image's type does not use may hold anything.
  const uint64_t type = !desc.empty()                        ? desc[0]
                        : detail.api == Api::clCreateImage3D ? CL_MEM_OBJECT_IMAGE3D
                                                             : CL_MEM_OBJECT_IMAGE2D;
  const bool solid = type == CL_MEM_OBJECT_IMAGE3D;
  const bool layered = type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  const bool has_rows =
      solid || type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  const uint64_t row =
      std::max(field(5, "row_pitch"), field(1, "width") * opencl::pixel_size(format[0], format[1]));
  const uint64_t slice = has_rows ? row * field(2, "height") : row;
  if (!solid && !layered) return slice;
  return std::max(field(6, "slice_pitch"), slice) * (solid ? field(3, "depth") : desc[4]);
}

// Where an array came out shorter than it was recorded, so must its count.
void recount_arrays(Step& step, const model::CallDetail& detail) {
  const trace::Signature& signature = signature_of(step.api);
  for (size_t i = 0; i < signature.count; i++) {
    const trace::Parameter& parameter = signature.parameters[i];
    Value& value = step.arguments[i];
    if (value.form != Value::Form::list || parameter.counted_by == trace::no_parameter) continue;
    if (!is_handle(parameter.type) || value.items.size() == detail.list(parameter.name).size())
      continue;
    step.arguments[parameter.counted_by] = Value::of(value.items.size());
    if (value.items.empty()) value = Value::of(0);
  }
}

}  // namespace

uint64_t span_of(const model::Endpoint& side, const model::Transfer& transfer) {
  if (!transfer.bytes()) return 0;
  return (transfer.extent[2] - 1) * side.slice_pitch + (transfer.extent[1] - 1) * side.row_pitch +
         transfer.extent[0];
}

Translator::Translator(const model::Model& model, model::ProcessId process, Script& script,
                       Addresses& addresses)
    : model_(model),
      script_(script),
      addresses_(addresses),
      pointer_bytes_(model.processes[process].pointer_bytes),
      variables_(model.objects.size(), no_variable) {
  script.add({.type = Type::platform});
  script.add({.type = Type::device, .object = script.device});
  for (const model::Misuse& misuse : model.misuses) misuses_.emplace(misuse.call, misuse);
  for (const model::BlobId id : model.blobs.ids()) blobs_[model.blobs[id].hash] = id;
}

std::vector<Step> Translator::translate(model::CallId call) {
  const model::CallDetail* detail = model_.detail(call);
  if (!detail) return {};
  std::optional<model::CallDetail> mended;
  if (misuses_.contains(call)) detail = &mended.emplace(with_released_objects(call, *detail));
  const Source source{call, model_.calls[call], *detail};
  remember_handle(source);
  const bool sets = source.call.action() == Action::set_argument;
  const std::pair argument(sets ? source.call.object() : ObjectId(), detail->arguments[1]);
  try {
    std::vector<Step> steps = steps_of(source);
    for (Step& step : steps) step.origin = call;
    if (sets) lost_arguments_.erase(argument);
    return steps;
  } catch (const LeftOut& left_out) {
    if (sets) lost_arguments_.insert(argument);
    if (!left_out.reason.empty() && source.call.action() != Action::query)
      script_.note(left_out.reason, 1);
    return {};
  }
}

// The model gives no object for a stale handle, but a replay must pass the stale one again.
model::CallDetail Translator::with_released_objects(model::CallId call,
                                                    model::CallDetail detail) const {
  for (auto [at, end] = misuses_.equal_range(call); at != end; ++at) {
    const model::Misuse& misuse = at->second;
    if (misuse.problem != model::Misuse::Problem::released) continue;
    if (misuse.entry < 0) detail.objects[misuse.parameter] = misuse.object;
    for (auto& [parameter, objects] : detail.object_lists)
      if (parameter == misuse.parameter && misuse.entry >= 0 && misuse.entry < std::ssize(objects))
        objects[misuse.entry] = misuse.object;
  }
  return detail;
}

void Translator::remember_handle(const Source& source) {
  const ObjectId made = source.call.object();
  if (!made || source.call.action() != Action::create) return;
  const model::Object& object = model_.objects[made];
  if (object.type == Type::mem || object.type == Type::sampler || object.type == Type::queue)
    passable_[object.handle] = made;
}

std::vector<Step> Translator::steps_of(const Source& source) {
  const model::Call& call = source.call;
  const Api api = core_equivalent(call.api);
  if (has_no_effect(api)) return {};
  if (call.action() == Action::query) {
    const bool telling = api == Api::clGetEventProfilingInfo || call.status || !call.returned ||
                         misuses_.contains(source.id);
    if (!telling || signature_of(api).find("value") == trace::no_parameter) return {};
  }
  if (const std::string_view obstacle = obstacle_in(api); !obstacle.empty())
    throw LeftOut{std::string(obstacle)};

  if (api == Api::clCreateContext || api == Api::clCreateContextFromType) {
    if (call.status || !call.object()) return {};  // a search for a device
    Step step = make_call(
        Api::clCreateContext,
        {{"device_count", Value::of(1)}, {"devices", Value::list({Value::in(device_variable)})}});
    step.result = define(call.object());
    return {step};
  }
  std::vector<Step> steps;
  if (api == Api::clCreateKernelsInProgram) {  // whose order differs between drivers
    for (const ObjectId kernel : source.detail.object_list("kernels")) {
      if (!kernel || !model_.function_of_kernel(kernel)) continue;
      const std::string& name = model_.functions[model_.function_of_kernel(kernel)].name;
      steps.push_back(make_call(Api::clCreateKernel,
                                {{"program", handle(Type::program, source.detail.objects[0], 1)},
                                 {"name", data(Data::Role::text, name)}}));
      steps.back().result = define(kernel);
    }
    return steps;
  }
  steps.push_back(generic_step(source));
  return steps;
}

Step Translator::generic_step(const Source& source) {
  const model::CallDetail& detail = source.detail;
  Step step{.api = core_equivalent(source.call.api), .misuse = misuses_.contains(source.id)};
  step.unreturned = !source.call.returned;
  const bool answers_later = step.does(Action::build) && detail.argument("notify");
  if (source.call.returned && !step.does(Action::query) && !answers_later)
    step.status = source.call.status;
  if (step.does(Action::launch)) {
    const auto lost = lost_arguments_.lower_bound({detail.object("kernel"), 0});
    if (lost != lost_arguments_.end() && lost->first == detail.object("kernel"))
      throw LeftOut{std::string(needs_missing_object)};
  }

  // Outputs come last: a call that is left out must define nothing.
  const trace::Signature& signature = signature_of(step.api);
  step.arguments.resize(signature.count);
  for (size_t i = 0; i < signature.count; i++)
    if (!signature.parameters[i].output)
      step.arguments[i] = argument(source, signature.parameters[i], i);
  recount_arrays(step, detail);
  if (step.is(Api::clWaitForEvents) && detail.arguments[0] && !step.arguments[0].number)
    throw LeftOut{};
  if (step.argument("code") || step.argument("header_names")) set_code(source, step);
  if (step.is(Api::clSetKernelArg)) set_kernel_argument(source, step);
  if (step.is(Api::clSetKernelExecInfo)) set_exec_info(source, step);
  if (step.is(Api::clEnqueueSVMFree) && detail.argument("notify"))  // its callback does the freeing
    step.arguments[1] = step.arguments[2] = Value::of(0), step.status.reset();
  for (size_t i = 0; i < signature.count; i++)
    if (signature.parameters[i].output)
      step.arguments[i] = output(source, signature.parameters[i], detail.arguments[i]);
  if (Value* room = step.does(Action::query) ? step.argument("size") : nullptr)
    room->number = std::min(room->number, max_answer);
  if (step.is(Api::clSetEventCallback)) {
    *step.argument("notify") = detail.argument("notify") ? Value{Value::Form::callback} : Value();
    *step.argument("user_data") = Value::at(script_.add({Variable::Kind::flag}));
  }
  define_result(source, step);
  return step;
}

Value Translator::argument(const Source& source, const trace::Parameter& parameter, size_t index) {
  const uint64_t word = source.detail.arguments[index];
  switch (parameter.type) {
    case Type::integer:
    case Type::flags:
    case Type::boolean: return Value::of(word);
    case Type::function:
    case Type::error:
    case Type::blob: return {};
    default: break;
  }
  if (!parameter.is_array() && is_handle(parameter.type))
    return handle(parameter.type, source.detail.objects[index], word);
  if (!parameter.is_array() && parameter.type == Type::pointer)
    return pointer(source, parameter.name, word);
  return word ? array(source, parameter) : Value();
}

Value Translator::output(const Source& source, const trace::Parameter& parameter, uint64_t word) {
  if (!word) return {};
  if (parameter.type == Type::event && source.detail.event_object)
    return Value::at(define(source.detail.event_object));
  if (source.call.api == Api::clEnqueueMapImage && parameter.type == Type::size)
    return Value::at(script_.add({Variable::Kind::pitch}));
  const uint64_t size = parameter.type == Type::info ? source.detail.argument("size") : 8;
  return {Value::Form::scratch, 0, std::min(size, max_answer)};
}

Value Translator::handle(Type type, ObjectId object, uint64_t word) {
  if (!word) return {};
  if (type == Type::platform) return Value::in(platform_variable);
  if (type == Type::device) return Value::in(device_variable);
  if (!object) return {Value::Form::junk};
  if (variable_of(object) == no_variable) throw LeftOut{std::string(needs_missing_object)};
  return Value::in(variable_of(object));
}

Value Translator::array(const Source& source, const trace::Parameter& parameter) {
  const auto bytes = source.detail.input(parameter.name);
  if (parameter.type == Type::string) return data(Data::Role::text, bytes.value_or(""));
  if (parameter.type == Type::bytes && bytes) return plain_bytes(*bytes);
  const trace::List words = source.detail.list(parameter.name);
  if (words.empty() && parameter.type != Type::properties) {
    const bool uncounted = parameter.counted_by != trace::no_parameter &&
                           !source.detail.arguments[parameter.counted_by];
    return uncounted ? Value{Value::Form::scratch, 0, 8} : Value::of(unreadable_address);
  }
  if (parameter.type == Type::device) return Value::list({Value::in(device_variable)});

  std::vector<Value> items;
  const auto objects = source.detail.object_list(parameter.name);
  for (size_t i = 0; i < (parameter.type == Type::image_desc ? 10 : words.size()); i++) {
    const ObjectId object = i < objects.size() ? objects[i] : ObjectId();
    if (parameter.type == Type::event && object && variable_of(object) == no_variable) continue;
    if (is_handle(parameter.type)) {
      items.push_back(handle(parameter.type, object, words[i]));
    } else if (parameter.type == Type::image_desc && i == 9) {
      const auto parent = passable_.find(words[i]);
      items.push_back(
          handle(Type::mem, parent == passable_.end() ? ObjectId() : parent->second, words[i]));
    } else {
      items.push_back(parameter.type == Type::pointer ? addresses_.pointer(words[i], 1)
                                                      : Value::of(words[i]));
    }
  }
  return Value::list(std::move(items));
}

Value Translator::pointer(const Source& source, std::string_view name, uint64_t address) {
  const model::CallDetail& detail = source.detail;
  uint64_t size = 1;
  if (name == "host") {
    size = host_bytes_of_creation(detail);
  } else if (name == "src" || name == "dst") {
    size = detail.argument("size");
    const model::CommandId command = source.call.command();
    if (const auto transfer = command ? model_.transfer_of(command) : std::nullopt) {
      const model::Endpoint& side = name == "src" ? transfer->src : transfer->dst;
      if (!side.memory && side.offset >= address)
        size = side.offset - address + span_of(side, *transfer);
    }
  } else if (name != "pointer") {
    return {};  // user data, and outputs that nothing needs
  } else if (const auto* mapping = addresses_.mapping_of(detail.object("dst"), address)) {
    return Value::in(mapping->variable);
  }
  if (source.call.status) size = std::min(size, max_failed_extent);
  return addresses_.pointer(address, size,
                            name == "host" && detail.argument("flags") & CL_MEM_USE_HOST_PTR);
}

Value Translator::data(Data::Role role, std::string_view bytes) {
  const auto known = small_data_.find(bytes);
  if (known != small_data_.end() && script_.data[known->second].role == role)
    return {Value::Form::data, known->second};
  // These may lie in a mended copy of the call's details, which lasts for only that call.
  if (role == Data::Role::text || role == Data::Role::bytes)
    bytes = script_.owned->emplace_back(bytes);
  small_data_.try_emplace(bytes, script_.data.size());
  script_.data.push_back({role, bytes});
  return {Value::Form::data, static_cast<uint32_t>(script_.data.size() - 1)};
}

Value Translator::plain_bytes(std::string_view bytes) {
  Value value = data(Data::Role::bytes, bytes);
  value.items = addresses_.pointed_into(bytes);
  return value;
}

void Translator::set_code(const Source& source, Step& step) {
  const bool names = step.is(Api::clCompileProgram);
  const trace::List hashes = source.detail.list(names ? "header_names" : "code");
  std::vector<std::string_view> parts;
  for (size_t i = 0; i + 2 < hashes.size(); i += 3) {
    const auto found = blobs_.find({hashes[i], hashes[i + 1]});
    const bool whole = found != blobs_.end() && model_.blobs[found->second].whole();
    parts.push_back(whole ? std::string_view(model_.blobs[found->second].bytes) : "");
    if (!whole && hashes[i + 2])
      script_.note("programs made from a binary or IL, which only `clwhy run --capture` stores");
  }
  if (parts.empty()) return;
  if (names) {
    Value& list = *step.argument("header_names") = Value::list({});
    for (const std::string_view name : parts) list.items.push_back(data(Data::Role::text, name));
  } else if (step.is(Api::clCreateProgramWithSource)) {
    std::string text(parts[0]);
    const bool has_nul = std::erase(text, '\0');
    *step.argument("count") = Value::of(1);
    *step.argument("code") = Value::list(
        {has_nul ? script_.add(Data::Role::source, text) : data(Data::Role::source, parts[0])});
  } else if (step.is(Api::clCreateProgramWithIL)) {
    *step.argument("code") = data(Data::Role::binary, parts[0]);
    *step.argument("length") = Value::of(parts[0].size());
  } else {
    const auto devices = source.detail.object_list("devices");
    const size_t own = std::find(devices.begin(), devices.end(), script_.device) - devices.begin();
    const std::string_view binary = parts[own < parts.size() && own < devices.size() ? own : 0];
    *step.argument("code") = Value::list({data(Data::Role::binary, binary)});
    *step.argument("lengths") = Value::list({Value::of(binary.size())});
  }
}

void Translator::set_kernel_argument(const Source& source, Step& step) {
  const model::CallDetail& detail = source.detail;
  const uint64_t index = detail.argument("index"), size = detail.argument("size");
  if (!detail.argument("value") || size > 8) return;
  Value& value = *step.argument("value");
  value = {Value::Form::scalar, static_cast<uint32_t>(size), detail.small_value};
  if (size != pointer_bytes_) return;

  const ObjectId kernel = detail.object("kernel");
  const bool is_kernel = kernel && model_.objects[kernel].type == Type::kernel;
  const model::FunctionId function =
      is_kernel ? model_.function_of_kernel(kernel) : model::FunctionId();
  const kernel::Parameter& declared =
      model_.functions[function ? function : model::FunctionId(0)].parameter(index);
  const bool is_memory = declared.takes_memory();
  const auto found = passable_.find(detail.small_value);
  if (found != passable_.end()) {
    const Type type = model_.objects[found->second].type;
    if (declared.kind == kernel::Parameter::Kind::value && type == Type::mem) return;
    value = Value::at(handle(type, found->second, 1).index);
  } else if (is_memory && detail.small_value && !step.misuse && !source.call.status) {
    throw LeftOut{std::string(needs_missing_object)};
  } else if (is_memory) {
    value.index = sizeof(void*);
  } else {
    const std::string_view bytes(reinterpret_cast<const char*>(&detail.small_value), size);
    if (!addresses_.pointed_into(bytes).empty()) value = plain_bytes(bytes);
    return;
  }
  *step.argument("size") = Value::of(sizeof(void*));
}

void Translator::set_exec_info(const Source& source, Step& step) {
  const uint64_t name = source.detail.argument("name");
  if (name != CL_KERNEL_EXEC_INFO_SVM_PTRS && name != CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL) return;
  const std::string_view bytes = source.detail.input("value").value_or("");
  if (bytes.size() < 8 || pointer_bytes_ != 8) return;
  const trace::List words(bytes);
  Value& list = *step.argument("value") = Value::list({});
  for (size_t i = 0; i < words.size(); i++) list.items.push_back(addresses_.pointer(words[i], 1));
}

uint32_t Translator::define(ObjectId object, Variable::Kind kind) {
  return variables_[object.index()] = script_.add({kind, model_.objects[object].type, object});
}

void Translator::define_result(const Source& source, Step& step) {
  const model::CallDetail& detail = source.detail;
  const ObjectId made = source.call.object();
  if (step.does(Action::free)) addresses_.remove_allocation(detail.argument("pointer"));
  if (step.is(Api::clEnqueueSVMFree))
    for (size_t i = 0; i < detail.list("pointers").size(); i++)
      addresses_.remove_allocation(detail.list("pointers")[i]);
  if (step.is(Api::clReleaseMemObject) && made && model_.objects[made].released == source.id)
    addresses_.remove_mappings_of(made);
  if (step.does(Action::map) && signature_of(step.api).result == Type::pointer && detail.value)
    step.result = script_.add({Variable::Kind::mapping});
  if (!made || model_.objects[made].created != source.id) return;
  step.result = define(
      made, step.does(Action::allocate) ? Variable::Kind::allocation : Variable::Kind::handle);
  if (!step.does(Action::allocate)) return;
  Variable& allocation = script_.variables[step.result];
  allocation.address = detail.value;
  allocation.size = detail.argument("size");
  addresses_.add_allocation(allocation.address, allocation.size, step.result);
  if (step.is(Api::clSVMAlloc) ? detail.argument("flags") & CL_MEM_SVM_FINE_GRAIN_BUFFER
                               : !step.is(Api::clDeviceMemAllocINTEL))
    script_.note("what the host wrote straight into fine-grained SVM or USM, which no call shows");
}

}  // namespace clwhy::experiment
