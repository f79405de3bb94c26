// The part of Creation that takes in the driver's answers to the recorder's queries.
#include "model/build/creation.hpp"
#include "opencl/cl.hpp"
#include "opencl/number_types.hpp"
#include "text/words.hpp"

namespace clwhy::model::build {
namespace {

constexpr uint64_t max_kernel_parameters = 4096;

// One of clGetKernelArgInfo's answers, which may come in any order.
void add_answer(kernel::Parameter& parameter, uint32_t name, const Properties::Value& value) {
  using Kind = kernel::Parameter::Kind;
  if (name == CL_KERNEL_ARG_NAME) {
    parameter.name = value.text;
  } else if (name == CL_KERNEL_ARG_TYPE_NAME) {
    kernel::Type& type = parameter.type = {.name = value.text.substr(0, value.text.find('*'))};
    if (const auto number = opencl::number_type(type.name))
      type = {number->is_floating() ? kernel::Type::Kind::floating : kernel::Type::Kind::integer,
              type.name, type.name, number->bytes(), number->bytes()};
    if (value.text == "sampler_t") parameter.kind = Kind::sampler;
    if (value.text.starts_with("image") && value.text.ends_with("_t")) parameter.kind = Kind::image;
  } else if (name == CL_KERNEL_ARG_TYPE_QUALIFIER) {
    parameter.writable &= !(value.number & CL_KERNEL_ARG_TYPE_CONST);
    if (value.number & CL_KERNEL_ARG_TYPE_PIPE) parameter.kind = Kind::pipe;
  } else if (name == CL_KERNEL_ARG_ACCESS_QUALIFIER) {
    parameter.readable = value.number != CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    parameter.writable &= value.number != CL_KERNEL_ARG_ACCESS_READ_ONLY;
  } else if (parameter.kind == Kind::unknown && value.number) {
    parameter.kind = value.number == CL_KERNEL_ARG_ADDRESS_LOCAL     ? Kind::local
                     : value.number == CL_KERNEL_ARG_ADDRESS_PRIVATE ? Kind::value
                                                                     : Kind::buffer;
    parameter.is_constant = value.number == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    parameter.writable &= !parameter.is_constant;
  }
}

Properties::Value value_of(const trace::Record& record) {
  Properties::Value value{record[trace::property::number],
                          std::string(record.payload.text(trace::property::text))};
  const trace::List list = record.payload.list(trace::property::list);
  for (size_t i = 0; i < list.size(); i++) value.list.push_back(list[i]);
  return value;
}

}  // namespace

void Creation::add_property(const trace::Record& record) {
  const auto type = static_cast<Type>(record[trace::property::type]);
  if (!trace::is_handle(type) || type == Type::event) return;
  const ObjectId id = handles_.adopt(record[trace::property::handle], type);
  if (!id) return;
  const auto name = static_cast<uint32_t>(record[trace::property::name]);
  const uint64_t qualifier = record[trace::property::qualifier];
  const uint32_t row = model_.objects[id].detail;
  Properties::Value value = value_of(record);

  if (name == CL_QUEUE_CONTEXT || name == CL_MEM_CONTEXT || name == CL_PROGRAM_CONTEXT ||
      name == CL_KERNEL_CONTEXT) {
    const ObjectId context = handles_.adopt(value.number, Type::context);
    model_.objects[id].context = context;
  } else if (type == Type::platform) {
    model_.platforms[row].properties.values[{name, 0}] = std::move(value);
  } else if (type == Type::device) {
    Device& device = model_.devices[row];
    if (name == CL_DEVICE_NAME) device.name = text::trim(value.text);
    if (name == CL_DEVICE_TYPE) device.is_cpu = value.number & CL_DEVICE_TYPE_CPU;
    if (name == CL_DEVICE_PLATFORM) device.platform = handles_.adopt(value.number, Type::platform);
    device.properties.values[{name, 0}] = std::move(value);
  } else if (type == Type::context && name == CL_CONTEXT_DEVICES) {
    model_.contexts[row].devices.clear();
    for (const uint64_t handle : value.list)
      if (handle) model_.contexts[row].devices.push_back(handles_.adopt(handle, Type::device));
  } else if (type == Type::queue) {
    if (name == CL_QUEUE_DEVICE) set_queue_device(id, handles_.adopt(value.number, Type::device));
    if (name == CL_QUEUE_PROPERTIES) set_queue_flags(id, value.number);
  } else if (type == Type::mem) {
    add_memory_property(id, name, value.number);
  } else if (type == Type::program && name == CL_PROGRAM_BINARIES) {
    catalog_.add_binaries(id, value.list);
  } else if (type == Type::program) {
    const uint32_t device = qualifier ? handles_.adopt(qualifier, Type::device).index() : 0;
    model_.programs[row].properties.values[{name, device}] = std::move(value);
  } else if (type == Type::kernel) {
    add_kernel_property(id, name, qualifier, std::move(value));
  }
}

void Creation::add_memory_property(ObjectId id, uint32_t name, uint64_t number) {
  // A parent must be older than its child, so that no damaged trace can make a cycle of them.
  const ObjectId parent = name == CL_MEM_ASSOCIATED_MEMOBJECT ? handles_.find(number) : ObjectId();
  Memory& memory = model_.memories[model_.objects[id].detail];
  if (parent < id && model_.objects[parent].type == Type::mem) memory.parent = parent;
  if (name == CL_IMAGE_ELEMENT_SIZE) memory.image.pixel_bytes = static_cast<uint32_t>(number);
  if (model_.objects[id].created && !memory.shared) return;
  switch (name) {
    case CL_MEM_SIZE: memory.size = number; break;
    case CL_MEM_FLAGS: memory.flags = number; break;
    case CL_MEM_OFFSET: memory.offset = number; break;
    case CL_MEM_HOST_PTR: memory.host = number; break;
    case CL_IMAGE_WIDTH: memory.image.width = number; break;
    case CL_IMAGE_HEIGHT: memory.image.height = number; break;
    case CL_IMAGE_DEPTH: memory.image.depth = number; break;
    case CL_MEM_TYPE:
      if (number == CL_MEM_OBJECT_BUFFER) break;
      memory.form = number == CL_MEM_OBJECT_PIPE ? Memory::Form::pipe : Memory::Form::image;
      memory.image.type = static_cast<uint32_t>(number);
      break;
    default: break;
  }
  for (uint64_t* side : {&memory.image.width, &memory.image.height, &memory.image.depth})
    if (!*side && memory.form == Memory::Form::image) *side = 1;
  if (memory.parent && memory.form == Memory::Form::buffer) memory.form = Memory::Form::sub_buffer;
}

void Creation::add_kernel_property(ObjectId kernel, uint32_t name, uint64_t qualifier,
                                   Properties::Value&& value) {
  const FunctionId id = model_.function_of_kernel(kernel);
  if (name == CL_KERNEL_FUNCTION_NAME || name == CL_KERNEL_PROGRAM) {
    const bool renamed = name == CL_KERNEL_FUNCTION_NAME;
    const ObjectId program =
        renamed ? model_.functions[id].program : handles_.adopt(value.number, Type::program);
    const std::string function = renamed ? value.text : model_.functions[id].name;
    model_.objects[kernel].detail = catalog_.function(program, function).index();
    return;
  }
  Function& function = model_.functions[id];
  if (name == CL_KERNEL_NUM_ARGS) {
    function.parameter_count = static_cast<uint32_t>(std::min(value.number, max_kernel_parameters));
  } else if (name < CL_KERNEL_ARG_ADDRESS_QUALIFIER || name > CL_KERNEL_ARG_NAME) {
    const uint32_t device = qualifier ? handles_.adopt(qualifier, Type::device).index() : 0;
    // The first answer stands: a clone's local memory includes the arguments that it inherits.
    function.properties.values.try_emplace({name, device}, std::move(value));
  } else if (qualifier < max_kernel_parameters) {
    std::vector<kernel::Parameter>& parameters = function.facts.parameters;
    if (parameters.size() <= qualifier) parameters.resize(qualifier + 1);
    add_answer(parameters[qualifier], name, value);
  }
}

}  // namespace clwhy::model::build
