#include "repro/c_values.hpp"

#include <fmt/core.h>

#include "opencl/cl.hpp"
#include "opencl/names.hpp"

namespace clwhy::repro {
namespace {

using Form = Value::Form;
using Kind = Variable::Kind;

std::string_view c_type_of(Type type) {
  switch (type) {
    case Type::platform: return "cl_platform_id";
    case Type::device: return "cl_device_id";
    case Type::context: return "cl_context";
    case Type::queue: return "cl_command_queue";
    case Type::mem: return "cl_mem";
    case Type::sampler: return "cl_sampler";
    case Type::program: return "cl_program";
    case Type::kernel: return "cl_kernel";
    case Type::event: return "cl_event";
    case Type::size: return "size_t";
    case Type::properties: return "cl_ulong";
    default: return "void*";
  }
}

std::string_view c_type_of(const Variable& variable) {
  if (variable.kind == Kind::handle) return c_type_of(variable.type);
  return variable.kind == Kind::pitch  ? "size_t"
         : variable.kind == Kind::flag ? "atomic_int"
                                       : "char*";
}

// Names from extensions may be missing in the reader's headers.
std::string core_name_or(const std::string& name, uint64_t value) {
  for (const char* suffix : {"_KHR", "_EXT", "_INTEL", "_AMD", "_ARM", "_NV", "_IMG", "_QCOM"})
    if (name.find(suffix) != std::string::npos) return fmt::format("{:#x}", value);
  return name;
}

Code joined(const std::vector<Code>& parts) {
  Code code;
  for (size_t i = 0; i < parts.size(); i++) code += Code(i ? ", " : "") + parts[i];
  return code;
}

}  // namespace

std::string c_status(int32_t status) {
  const std::string name = opencl::error_name(status);
  return status > -100 && name.starts_with("CL_") ? name : std::to_string(status);
}

CValues::CValues(const Script& script, const Labels& labels)
    : script_(script), labels_(labels), last_use_(script.variables.size(), SIZE_MAX) {
  for (size_t i = 0; i < script.steps.size(); i++) {
    const Step& step = script.steps[i];
    const auto touch = [&](uint32_t index) {
      const Variable& variable = script.variables[index];
      const bool ends = step.does(trace::Action::release) || step.does(trace::Action::free) ||
                        variable.kind == Kind::mapping || variable.kind == Kind::pitch ||
                        variable.type == Type::event;
      last_use_[index] = ends && !step.overlaps ? i : SIZE_MAX;
    };
    experiment::for_each_definition(step, touch);
    experiment::for_each_use(step, touch);
    if (step.result != no_variable)
      populations_[{labels.names[step.result].stem, labels.names[step.result].kin}]++;
  }
}

// What programs make by the dozen lives in arrays, whose indexes can run in a loop.
std::string CValues::array_of(uint32_t index) const {
  const Variable& variable = script_.variables[index];
  switch (variable.kind) {
    case Kind::host: return "host";
    case Kind::mapping: return "mapped";
    case Kind::pitch: return "pitch";
    case Kind::flag: return "called_back";
    default: break;
  }
  if (variable.type == Type::event) return "event";
  const Labels::Name& name = labels_.names[index];
  const auto population = populations_.find({name.stem, name.kin});
  return population != populations_.end() && population->second >= 12 ? name.stem + "s" : "";
}

Code CValues::variable(uint32_t index) {
  if (index <= experiment::device_variable)
    return index == experiment::device_variable ? "device" : "platform";
  const Variable& variable = script_.variables[index];
  const std::string array = array_of(index);
  const Labels::Name& name = labels_.names[index];
  const auto [found, fresh] =
      slots_.try_emplace(index, Slot{array.empty() ? Pool(name.stem, name.kin) : Pool(array, 0)});
  Slot& slot = found->second;
  const std::string& stem = slot.pool.first;
  if (std::set<size_t>& free = free_[slot.pool]; fresh && !free.empty()) {
    slot.position = free.extract(free.begin()).value();
  } else if (fresh && !array.empty()) {
    slot.position = arrays_.try_emplace(array, Array{c_type_of(variable)}).first->second.size++;
    if (variable.kind == Kind::host) host_sizes_.push_back(variable.size);
  } else if (fresh) {
    const size_t number = ++stem_counts_[stem];
    const bool plain = number == 1 && (!name.numbered || variable.type == Type::context);
    slot.position = named_.size();
    named_.emplace_back(c_type_of(variable), plain ? stem : fmt::format("{}_{}", stem, number));
  }
  if (array.empty()) return named_[slot.position].second;
  return stem + "[" + Code::number(slot.position) + "]";
}

void CValues::finish_step(size_t index) {
  const auto retire = [&](uint32_t variable) {
    const auto slot = slots_.find(variable);
    if (slot != slots_.end() && last_use_[variable] == index)
      free_[slot->second.pool].insert(slot->second.position);
  };
  experiment::for_each_definition(script_.steps[index], retire);
  experiment::for_each_use(script_.steps[index], retire);
}

std::string CValues::declarations() const {
  std::string text;
  for (const auto& [type, name] : named_) text += fmt::format("static {} {};\n", type, name);
  for (const auto& [name, array] : arrays_)
    text += fmt::format("static {} {}[{}];\n", array.type, name, array.size);
  return text;
}

std::vector<Code> CValues::host_allocations() const {
  std::vector<Code> lines;
  for (const uint64_t size : host_sizes_)
    lines.push_back("host[" + Code::number(lines.size()) + "] = zeros(" + Code::number(size) +
                    ");");
  return lines;
}

Code CValues::pointer(const Value& value) {
  const Kind kind = script_.variables[value.index].kind;
  const bool moves = kind == Kind::host || kind == Kind::mapping || kind == Kind::allocation;
  return variable(value.index) + (moves ? Code::number(value.number, Code::offset) : "");
}

Code CValues::file(uint32_t index) {
  const Data& data = script_.data[index];
  const Code::Style style = data.role == Data::Role::source   ? Code::source_file
                            : data.role == Data::Role::binary ? Code::binary_file
                                                              : Code::data_file;
  const auto [number, fresh] = file_numbers_.try_emplace(index);
  if (fresh) {
    number->second = ++file_counts_[data.role];
    files_.push_back({file_path(style, std::to_string(number->second)), data.bytes});
  }
  return Code::number(number->second, style);
}

Code CValues::enter_folder(const Step& step) {
  const auto bytes = [&](const Value& value) { return script_.data[value.index].bytes; };
  const std::vector<Value>& files = step.arguments[1].items;
  for (size_t i = 0; i + 1 < files.size(); i += 2)
    if (header_paths_.insert(bytes(files[i])).second)
      files_.push_back({std::string(bytes(files[i])), bytes(files[i + 1])});
  return "enter_folder(" + c_string(bytes(step.arguments[0])) + ");";
}

Code CValues::data(uint32_t index) {
  const Data& data = script_.data[index];
  if (data.role == Data::Role::text) return c_string(data.bytes);
  if (data.role != Data::Role::bytes) return "load(" + file(index) + ")";
  if (data.bytes.find_first_not_of('\0') == std::string_view::npos)
    return fmt::format("(cl_uchar[{}]){{0}}", std::max<size_t>(data.bytes.size(), 1));
  std::vector<Code> bytes;
  for (const char byte : data.bytes) bytes.push_back(Code::number(static_cast<uint8_t>(byte)));
  return "(cl_uchar[]){" + joined(bytes) + "}";
}

Code CValues::scalar(const Step& step, const Value& value) const {
  const auto label = labels_.scalars.find(step.origin);
  const std::string declared = label == labels_.scalars.end() ? "" : label->second;
  const auto literal = [](std::string_view type, const Code& number) {
    return fmt::format("&(cl_{}){{", type) + number + "}";
  };
  if (declared == "float" && value.index == 4)
    return literal("float", Code::number(value.number, Code::float_bits));
  if (declared == "double" && value.index == 8)
    return literal("double", Code::number(value.number, Code::double_bits));
  if (value.index == 4 && declared == "int")
    return literal("int", Code::number(int64_t{static_cast<int32_t>(value.number)}));
  const std::string_view type = value.index == 1     ? "uchar"
                                : value.index == 2   ? "ushort"
                                : value.index == 4   ? "uint"
                                : declared == "long" ? "long"
                                                     : "ulong";
  return literal(type, Code::number(value.number));
}

Code CValues::integer(const Step& step, const trace::Parameter& parameter, uint64_t value) const {
  if (parameter.type == Type::boolean) return value ? "CL_TRUE" : "CL_FALSE";
  if (parameter.type == Type::flags) {
    if (step.does(trace::Action::map)) return core_name_or(opencl::map_flags_name(value), value);
    if (step.is(Api::clCreateCommandQueue))
      return core_name_or(opencl::queue_flags_name(value), value);
    if (step.does(trace::Action::create) || step.does(trace::Action::allocate))
      return core_name_or(opencl::mem_flags_name(value), value);
  }
  if (step.is(Api::clSetKernelArg) && parameter.name == "size")
    if (const uint32_t object = step.variable("value"); object != no_variable)
      return fmt::format("sizeof({})", c_type_of(script_.variables[object].type));
  if (parameter.name == "status")
    return value ? std::to_string(static_cast<int32_t>(value)) : "CL_COMPLETE";
  if (step.is(Api::clCreateSubBuffer) && value == CL_BUFFER_CREATE_TYPE_REGION)
    return "CL_BUFFER_CREATE_TYPE_REGION";
  if (parameter.name == "name" || parameter.type == Type::flags) return fmt::format("{:#x}", value);
  // An argument's index is text, so that setting several does not pass for a loop.
  return parameter.name == "index" ? std::to_string(value) : Code::number(value);
}

Code CValues::item(const Value& value) {
  if (value.form == Form::variable) return pointer(value);
  if (value.holds_pointers())
    return "RELOCATED(" + Code::number(script_.data[value.index].bytes.size()) + ", " +
           data(value.index) + ")";
  if (value.form == Form::data) return data(value.index);
  return value.form == Form::junk ? "NOT_AN_OBJECT" : Code::number(value.number);
}

Code CValues::list(const Step& step, const trace::Parameter& parameter,
                   const std::vector<Value>& items) {
  std::vector<Code> parts;
  parts.reserve(items.size() + 1);
  for (const Value& value : items) parts.push_back(item(value));
  const auto name = [&](size_t index, std::string (*namer)(uint32_t)) {
    if (index < parts.size())
      parts[index] = core_name_or(namer(items[index].number), items[index].number);
  };
  switch (parameter.type) {
    case Type::image_format:
      name(0, opencl::channel_order_name);
      name(1, opencl::channel_type_name);
      return "&(cl_image_format){" + joined(parts) + "}";
    case Type::image_desc:
      name(0, opencl::mem_object_type_name);
      parts.back() = "{" + parts.back() + "}";
      return "&(cl_image_desc){" + joined(parts) + "}";
    case Type::blob:
      return (step.is(Api::clCreateProgramWithBinary) ? "(const unsigned char*[]){"
                                                      : "(const char*[]){") +
             joined(parts) + "}";
    case Type::properties:
      for (size_t i = 0; i + 1 < items.size(); i += 2) {
        if (items[i].number != CL_QUEUE_PROPERTIES) continue;
        parts[i] = "CL_QUEUE_PROPERTIES";
        parts[i + 1] =
            core_name_or(opencl::queue_flags_name(items[i + 1].number), items[i + 1].number);
      }
      parts.emplace_back("0");
      if (step.is(Api::clCreatePipe)) return "NULL";
      break;
    default: break;
  }
  const bool constant = step.is(Api::clEnqueueSVMMigrateMem) && parameter.type == Type::pointer;
  return fmt::format("({}{}[]){{", constant ? "const " : "", c_type_of(parameter.type)) +
         joined(parts) + "}";
}

Code CValues::argument(const Step& step, size_t index) {
  const trace::Parameter& parameter = signature_of(step.api).parameters[index];
  const Value& value = step.arguments[index];
  if (parameter.type == Type::error) return "&status";
  switch (value.form) {
    case Form::number:
      if (parameter.type >= Type::integer && parameter.type <= Type::boolean)
        return integer(step, parameter, value.number);
      return value.number ? "(void*)" + Code::number(value.number) : "NULL";
    case Form::address_of: return "&" + variable(value.index);
    case Form::scalar: return scalar(step, value);
    case Form::list:
      if (parameter.type == Type::device) return "&device";
      return list(step, parameter, value.items);
    case Form::scratch: return fmt::format("SCRATCH({})", value.number);
    case Form::callback: return "raise_flag";
    default: return item(value);
  }
}

}  // namespace clwhy::repro
