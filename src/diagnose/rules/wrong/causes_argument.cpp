// Kernel arguments that do not suit their parameters.
#include "diagnose/rules/wrong/causes.hpp"

namespace clwhy::diagnose::wrong {
namespace {

using ParameterKind = kernel::Parameter::Kind;

MaybeCause check_handle_argument(const std::string& name, ParameterKind kind, uint64_t size,
                                 uint64_t handle_bytes) {
  if (size == handle_bytes) return {};
  const std::string_view type = kind == ParameterKind::sampler ? "cl_sampler" : "cl_mem";
  return Cause{"argument-size",
               fmt::format("{} takes a {} of {} bytes, but the size given is {}", name, type,
                           handle_bytes, size),
               fmt::format("pass sizeof({0}) and the address of the {0}", type),
               "",
               {{"size", whole(size)}, {"expected_size", whole(handle_bytes)}}};
}

MaybeCause check_local_argument(const std::string& name, const CallDetail& detail) {
  if (detail.argument("value"))
    return Cause{"argument-value", name + " is __local, but a value is given",
                 "pass NULL, and the number of bytes that a work-group needs"};
  if (detail.argument("size") == 0)
    return Cause{"argument-size", name + " is __local, but its size is 0", "pass at least 1 byte"};
  return {};
}

}  // namespace

MaybeCause cause_of_scalar_size(Inquiry& inquiry, FunctionId function, size_t index,
                                uint64_t size) {
  const kernel::Parameter& declared = inquiry.model.functions[function].parameter(index);
  if (declared.kind != ParameterKind::value || !declared.type.size || declared.type.size == size)
    return {};
  return Cause{"argument-size",
               fmt::format("{} has type {}, of {} bytes, but the size given is {}",
                           argument_name(inquiry, function, index), declared.type.name,
                           declared.type.size, size),
               declared.type.number.empty()
                   ? "give the host's type the same members and padding, and pass its size"
                   : fmt::format("pass a cl_{0} and sizeof(cl_{0})", declared.type.number),
               "",
               {{"size", whole(size)}, {"expected_size", whole(declared.type.size)}}};
}

MaybeCause cause_of_memory_argument(Inquiry& inquiry, FunctionId function, size_t index,
                                    ObjectId id) {
  const Model& model = inquiry.model;
  if (!id || model.objects[id].type != Type::mem || !model.objects[id].created) return {};
  const Memory& memory = model.memory(id);
  const kernel::Parameter& declared = inquiry.model.functions[function].parameter(index);
  const bool is_image = memory.form == Memory::Form::image;
  if (declared.kind == (is_image ? ParameterKind::buffer : ParameterKind::image) && !memory.shared)
    return Cause{
        "wrong-type",
        fmt::format("{} takes {}, but is given {}", argument_name(inquiry, function, index),
                    is_image ? "a buffer" : "an image", name_object(model, id)),
        "check the order of the arguments, and how the object is created"};
  const bool reads = !declared.writable;
  const uint64_t forbidding = memory.flags & (reads ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY);
  if (declared.kind != ParameterKind::image || !forbidding) return {};
  return Cause{
      "argument-value",
      fmt::format("{} is {}, but {} was created with {}", argument_name(inquiry, function, index),
                  reads ? "read" : "written", name_object(model, id),
                  opencl::mem_flags_name(forbidding)),
      "create it with CL_MEM_READ_WRITE at " + describe_site(model, model.objects[id].created)};
}

MaybeCause cause_of_argument(Inquiry& inquiry, CallId id, const CallDetail& detail) {
  const Model& model = inquiry.model;
  const Call& call = model.calls[id];
  if (call.action() != Action::set_argument || !call.object()) return {};
  const FunctionId function = model.function_of_kernel(call.object());
  const uint64_t index = static_cast<uint32_t>(detail.argument("index")),
                 size = detail.argument("size");
  if (const auto count = model.functions[function].parameter_count; count && index >= *count)
    return Cause{"argument-index",
                 fmt::format("there is no argument {}; the kernel takes {}", index, *count),
                 *count ? fmt::format("use an index from 0 to {}", *count - 1) : "remove the call"};
  if (detail.api != Api::clSetKernelArg) return {};

  const std::string name = argument_name(inquiry, function, index);
  const ParameterKind kind = inquiry.model.functions[function].parameter(index).kind;
  MaybeCause cause;
  if (kind == ParameterKind::local) {
    cause = check_local_argument(name, detail);
  } else if (kind == ParameterKind::value) {
    cause =
        detail.argument("value")
            ? cause_of_scalar_size(inquiry, function, index, size)
            : Cause{"argument-value", name + " is passed by value, but the pointer to it is NULL",
                    "pass the address of the value"};
  } else if (kind != ParameterKind::unknown) {
    cause = check_handle_argument(
        name, kind, size, model.processes[model.threads[call.thread].process].pointer_bytes);
  }
  if (!cause) cause = cause_of_memory_argument(inquiry, function, index, detail.object("value"));
  if (cause || !call.returned) return cause;
  if (call.status == CL_INVALID_ARG_SIZE)
    return Cause{
        "argument-size", fmt::format("{} does not have the given size of {} bytes", name, size),
        "pass the size of the kernel's type; a struct may be padded differently on the device"};
  return Cause{
      "argument-value",
      fmt::format("{} refuses the value: {}", name, opencl::error_meaning(call.status)),
      "pass the kind of object that the kernel declares, with flags that allow its access"};
}

}  // namespace clwhy::diagnose::wrong
