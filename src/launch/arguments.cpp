// Checks arguments against a kernel's parameters, and hands them to the driver.

#include "launch/kernel_state.hpp"

#include <cstring>

#include "launch/numbers.hpp"
#include "launch/views.hpp"

namespace clwhy::detail {
namespace {

using Kind = ArgumentView::Kind;
using Number = ValueType::Kind;
using ParameterKind = Parameter::Kind;

std::string name_of_value(const ArgumentView& view) {
  switch (view.kind) {
    case Kind::value: return "a value of " + name_of_type(view.type);
    case Kind::buffer: return "a buffer of " + name_of_type(view.type);
    case Kind::null: return "nullptr";
    case Kind::local: return "local memory";
    case Kind::image: return "an image";
    case Kind::sampler: return "a sampler";
    default: return "a cl_mem";
  }
}

bool kind_suits(Kind given, ParameterKind wanted) {
  switch (wanted) {
    case ParameterKind::value: return given == Kind::value;
    case ParameterKind::buffer:
      return given == Kind::buffer || given == Kind::null || given == Kind::raw_memory;
    case ParameterKind::local: return given == Kind::local;
    case ParameterKind::image: return given == Kind::image || given == Kind::raw_memory;
    case ParameterKind::sampler: return given == Kind::sampler;
    default: return true;
  }
}

// Bytes may stand for anything, and signedness does not matter to memory. A reduction's types are
// often out of sight, as in `maximum<int>()`, so there they must be the same.
bool elements_suit(const KernelState& kernel, ValueType given, ValueType wanted) {
  if (kernel.finish && is_number(given) && is_number(wanted))
    return given.kind == wanted.kind && given.size == wanted.size;
  if (given.kind == Number::other || wanted.kind == Number::other || given.size == 1 ||
      wanted.size == 1)
    return true;
  return given.size == wanted.size && is_integer(given) == is_integer(wanted);
}

std::string value_bytes(const KernelState& kernel, std::size_t index, const ArgumentView& view) {
  const KernelParameter& parameter = kernel.parameters[index];
  const ValueType given = view.type;
  const ValueType wanted = parameter.scalar;
  if (is_number(given) && is_number(wanted) && parameter.lanes == 1) {
    if (auto bytes = convert_exactly(view.object, given, wanted)) return std::move(*bytes);
    refuse_argument(kernel, index, CL_INVALID_ARG_VALUE,
                    explain_inexact(view.object, given, wanted));
  }
  const bool is_number_for_vector = is_number(given) && parameter.lanes > 1;
  if (wanted.kind != Number::other &&
      (is_number_for_vector || given.size != wanted.size * parameter.lanes)) {
    refuse_argument(kernel, index, CL_INVALID_ARG_SIZE,
                    "it was given " + name_of_value(view) + "; convert it to cl_" + parameter.type);
  }
  return {static_cast<const char*>(view.object), given.size};
}

Argument memory_argument(const KernelState& kernel, std::size_t index,
                         std::shared_ptr<MemoryState> memory) {
  if (memory && memory->context->handle.get() != kernel.context().handle.get()) {
    refuse_argument(kernel, index, CL_INVALID_CONTEXT,
                    "the buffer or image belongs to another context");
  }
  Argument argument;
  argument.bytes = bytes_of(memory ? memory->handle.get() : nullptr);
  argument.memory_bytes = memory ? memory->capacity : 0;
  argument.memory = std::move(memory);
  return argument;
}

Argument make_argument(const KernelState& kernel, std::size_t index, const ArgumentView& view) {
  const auto existing = [&](const auto* object) {
    if (!*object)
      refuse_argument(kernel, index, CL_INVALID_ARG_VALUE,
                      "the object is empty: default-constructed, moved from or released");
    return Internals::share(*object);
  };
  Argument argument;
  switch (view.kind) {
    case Kind::value: argument.bytes = value_bytes(kernel, index, view); break;
    case Kind::null: return memory_argument(kernel, index, nullptr);
    case Kind::image:
      return memory_argument(kernel, index, existing(static_cast<const Image*>(view.object)));
    case Kind::raw_memory: {
      const auto raw = *static_cast<const cl_mem*>(view.object);
      return memory_argument(kernel, index, raw ? adopt(kernel.program->context, raw) : nullptr);
    }
    case Kind::buffer: {
      const auto* buffer = static_cast<const Bytes*>(view.object);
      argument = memory_argument(kernel, index, existing(buffer));
      argument.offset = buffer->empty() ? 0 : Internals::offset(*buffer);
      argument.memory_bytes = buffer->size_bytes();
      argument.element_bytes = view.type.size;
      break;
    }
    case Kind::sampler:
      argument.sampler = existing(static_cast<const Sampler*>(view.object));
      argument.bytes = bytes_of(argument.sampler->handle.get());
      break;
    case Kind::local: {
      const auto count = *static_cast<const std::size_t*>(view.object);
      if (count == 0 || count > UINT32_MAX / view.type.size) {
        refuse_argument(kernel, index, CL_INVALID_ARG_SIZE,
                        "local memory cannot have " + counted(count, "element"));
      }
      argument.local_bytes = count * view.type.size;
    }
  }
  return argument;
}

void apply_argument(const KernelState& kernel, const KernelBuild& build, std::size_t index,
                    const Argument& argument) {
  const std::size_t size = argument.local_bytes ? argument.local_bytes : argument.bytes.size();
  const cl_int status = clSetKernelArg(build.handle.get(), static_cast<cl_uint>(index), size,
                                       argument.local_bytes ? nullptr : argument.bytes.data());
  if (status == CL_SUCCESS) return;
  refuse_argument(kernel, index, status,
                  status == CL_INVALID_ARG_SIZE
                      ? "its type does not have the " + counted(size, "byte") + " given"
                      : "");
}

// Empty for a size that no number has.
std::optional<std::uint64_t> bits_of(const ArgumentView& view) {
  const std::size_t size = view.type.size;
  if (view.kind != Kind::value || size > 8 || (size & (size - 1)) != 0) return std::nullopt;
  return widen_integer(view.object, view.type);
}

// Most arguments are of the same type as last time, and so need few checks. Returns false, having
// done nothing, for any other.
bool update_quickly(KernelState& kernel, std::size_t index, const ArgumentView& view) {
  Argument& slot = kernel.arguments[index];
  if (slot.kind != view.kind || slot.type.kind != view.type.kind ||
      slot.type.size != view.type.size || kernel.handle_given_out)
    return false;
  if (view.kind == Kind::buffer) {
    const auto& buffer = *static_cast<const Bytes*>(view.object);
    if (!buffer || Internals::offset(buffer) != slot.offset) return false;
    const std::shared_ptr<MemoryState>& memory = Internals::share(buffer);
    if (memory == slot.memory && buffer.size_bytes() == slot.memory_bytes) return true;
    // These may be misaligned, or too large for constant memory: see place_view.
    if (memory->context != slot.memory->context || memory->root().host_address ||
        (memory->capacity != buffer.size_bytes() && kernel.parameters[index].in_constant_memory))
      return false;
    const cl_mem handle = memory->handle.get();
    std::memcpy(slot.bytes.data(), &handle, sizeof(cl_mem));
    slot.memory = memory;
    slot.memory_bytes = buffer.size_bytes();
    kernel.checked_for = nullptr;
  } else {
    const std::optional<std::uint64_t> bits = bits_of(view);
    if (!bits || *bits == slot.given) return bits.has_value();
    const ValueType wanted = kernel.parameters[index].scalar;
    if (wanted.kind == view.type.kind && slot.bytes.size() == view.type.size) {
      std::memcpy(slot.bytes.data(), view.object, view.type.size);
    } else {
      slot.bytes = value_bytes(kernel, index, view);
    }
    slot.given = *bits;
  }
  apply_argument(kernel, *kernel.selected, index, slot);
  slot.stamp = kernel.selected->stamp = ++kernel.stamp;
  return true;
}

}  // namespace

void refuse_argument(const KernelState& kernel, std::size_t index, cl_int code,
                     const std::string& reason) {
  fail(code, "cannot set " + kernel.describe(index) + " of `" + kernel.name + "`", reason);
}

KernelParameter describe_parameter(const Parameter& parameter) {
  KernelParameter described{parameter};
  if (const auto number = opencl::number_type(parameter.type); number && number->scalar != "half") {
    described.scalar = value_type_of(*number);
    described.lanes = number->bytes() / number->scalar_bytes;
  }
  described.in_constant_memory = parameter.points_to_constant_memory();
  return described;
}

void KernelState::set(std::size_t index, const ArgumentView& view) {
  if (index >= visible_count()) {
    fail(CL_INVALID_ARG_INDEX,
         "cannot set argument " + std::to_string(index) + " of `" + name + "`",
         "it has " + counted(visible_count(), "parameter") + ", counted from 0");
  }
  if (update_quickly(*this, index, view)) return;
  const KernelParameter& parameter = parameters[index];
  if (!kind_suits(view.kind, parameter.kind))
    refuse_argument(*this, index, CL_INVALID_ARG_VALUE, "it was given " + name_of_value(view));
  if (view.kind == Kind::buffer && !elements_suit(*this, view.type, parameter.scalar)) {
    const std::string remedy =
        finish ? "make a reduction that takes " + name_of_type(view.type)
               : "if that is meant, pass buffer.as<cl_" + parameter.type + ">()";
    refuse_argument(*this, index, CL_INVALID_ARG_VALUE,
                    "it was given " + name_of_value(view) + "; " + remedy);
  }
  if (view.kind == Kind::local && !elements_suit(*this, view.type, parameter.scalar)) {
    refuse_argument(*this, index, CL_INVALID_ARG_VALUE,
                    "it was given local memory of " + name_of_type(view.type) + "; pass Local<cl_" +
                        parameter.type + ">(count)");
  }
  Argument argument = make_argument(*this, index, view);
  argument.kind = view.kind;
  argument.type = view.type;
  argument.given = bits_of(view).value_or(0);
  if (view.kind == Kind::buffer) place_view(*this, index, argument);
  const std::size_t offset = argument.offset;
  store(index, std::move(argument));
  if (const std::size_t shift = parameters[index].shift) set_index(shift, offset);
}

void KernelState::set_all(std::initializer_list<ArgumentView> views) {
  if (views.size() != visible_count()) {
    const bool few = views.size() < visible_count();
    fail(few ? CL_INVALID_KERNEL_ARGS : CL_INVALID_ARG_INDEX,
         "cannot set the arguments of `" + name + "`",
         "it takes " + std::to_string(visible_count()) + ", and was given " +
             std::to_string(views.size()) +
             (few ? "; the first one missing is " + describe(views.size()) : ""));
  }
  std::size_t index = 0;
  for (const ArgumentView& view : views) set(index++, view);
}

void KernelState::set_memory(std::size_t index, std::shared_ptr<MemoryState> memory) {
  store(index, memory_argument(*this, index, std::move(memory)));
}

void KernelState::set_index(std::size_t index, std::uint64_t value) {
  if (arguments[index].stamp && arguments[index].given == value) return;
  Argument argument;
  argument.bytes = narrow_integer(value, context().device.limits.address_bits <= 32 ? 4 : 8);
  argument.given = value;
  store(index, std::move(argument));
}

void KernelState::store(std::size_t index, Argument argument) {
  checked_for = nullptr;
  Argument& slot = arguments[index];
  const bool same =
      slot.stamp && slot.bytes == argument.bytes && slot.local_bytes == argument.local_bytes;
  argument.stamp = slot.stamp;
  if (!same || handle_given_out) {
    apply_argument(*this, *selected, index, argument);
    unset -= slot.stamp == 0;
    argument.stamp = selected->stamp = ++stamp;
  }
  slot = std::move(argument);
}

void KernelState::select(KernelBuild& target) {
  for (std::size_t index = 0; target.stamp != stamp && index < arguments.size(); ++index) {
    if (arguments[index].stamp > target.stamp)
      apply_argument(*this, target, index, arguments[index]);
  }
  target.stamp = stamp;
  selected = &target;
}

std::string KernelState::describe(std::size_t index) const {
  const KernelParameter& parameter = parameters[index];
  std::string text = "argument " + std::to_string(index);
  if (parameter.name.empty()) return text;
  const bool local = parameter.kind == ParameterKind::local;
  const char* const joint = local || parameter.kind == ParameterKind::buffer ? "* "
                            : parameter.type.empty()                         ? ""
                                                                             : " ";
  return text + (local ? " (local " : " (") + parameter.type + joint + parameter.name + ")";
}

std::string KernelState::describe_unset() const {
  std::string text;
  std::size_t count = 0;
  for (std::size_t index = 0; index < visible_count(); ++index) {
    if (arguments[index].stamp == 0) text += (count++ ? ", " : "") + describe(index);
  }
  return count == 0 ? text : text + (count == 1 ? " is not set" : " are not set");
}

}  // namespace clwhy::detail
