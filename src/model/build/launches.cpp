#include "model/build/launches.hpp"

#include <algorithm>

#include "opencl/cl.hpp"

namespace clwhy::model::build {
namespace {

constexpr uint64_t max_argument_index = 4096, max_argument_size = (1 << 24) - 1;

// The arrays' own operator calls memcmp, which shows in a run of millions of launches.
bool same_sizes(const opencl::Sizes& a, const opencl::Sizes& b) {
  return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

bool same_shape(const Shape& a, const Shape& b) {
  const opencl::WorkSize &x = a.size, &y = b.size;
  return a.function == b.function && a.device == b.device && x.dimensions == y.dimensions &&
         same_sizes(x.global, y.global) && same_sizes(x.offset, y.offset) &&
         (x.local && y.local ? same_sizes(*x.local, *y.local) : !x.local && !y.local);
}

opencl::WorkSize work_size_of(const OpenCall& launch) {
  opencl::WorkSize size;
  if (!launch.has(Role::dims)) {  // clEnqueueTask
    size.local = size.global;
    return size;
  }
  size.dimensions = static_cast<unsigned>(launch[Role::dims]);
  const auto read = [&](Role role, opencl::Sizes& sizes) {
    const trace::List list = launch.list(role);
    for (size_t i = 0; i < sizes.size() && i < size.dimensions; i++) sizes[i] = list[i];
  };
  read(Role::global, size.global);
  if (launch[Role::local]) read(Role::local, size.local.emplace(opencl::Sizes{1, 1, 1}));
  if (launch[Role::offset]) read(Role::offset, size.offset);
  return size;
}

}  // namespace

size_t Launches::ShapeHash::operator()(ShapeId id) const {
  const Shape& shape = model->shapes[id];
  uint64_t hash = shape.function.index();
  for (const opencl::Sizes& sizes :
       {shape.size.global, shape.size.offset, shape.size.local.value_or(opencl::Sizes{})})
    for (const uint64_t value : sizes) hash = (hash ^ hash >> 29 ^ value) * 0x9E37'79B9'7F4A'7C15;
  return hash;
}

bool Launches::ShapeEqual::operator()(ShapeId a, ShapeId b) const {
  return same_shape(model->shapes[a], model->shapes[b]);
}

Launches::Launches(Model& model, Handles& handles, ProcessId process)
    : model_(model),
      handles_(handles),
      process_(process),
      shapes_(0, ShapeHash{&model}, ShapeEqual{&model}) {}

Launches::KernelState& Launches::state_of(ObjectId kernel) {
  if (latest_.first != kernel || !latest_.second) latest_ = {kernel, &kernels_[kernel]};
  return *latest_.second;
}

void Launches::enter_set_argument(OpenCall& call) {
  if (call.has(Role::pointer)) {
    call.argument = pointer_argument(call[Role::pointer]);
    return;
  }
  const ObjectId kernel = call.object(Role::kernel);
  const FunctionId id = kernel ? model_.function_of_kernel(kernel) : FunctionId(0);
  const uint64_t index = call[Role::index];
  Function& function = model_.functions[id];
  const bool is_read = id.index() < model_.earlier_functions.size();
  const kernel::Parameter& parameter =
      (is_read ? model_.earlier_functions[id] : function).parameter(index);
  call.argument = read_value(call, parameter);
  if (index >= max_argument_index) return;
  if (function.given.size() <= index) function.given.resize(index + 1);
  const bool is_plain_number = call.argument.form == Argument::Form::scalar &&
                               call.argument.size != model_.processes[process_].pointer_bytes;
  if (parameter.kind == kernel::Parameter::Kind::unknown && !is_plain_number)
    function.given[index] |= 1 << static_cast<int>(call.argument.form);
}

Argument Launches::pointer_argument(uint64_t address) const {
  return {address, handles_.allocation_at(address), 0,
          address ? Argument::Form::pointer : Argument::Form::null};
}

Argument Launches::read_value(OpenCall& call, const kernel::Parameter& parameter) {
  using Form = Argument::Form;
  using Kind = kernel::Parameter::Kind;
  const auto size = static_cast<uint32_t>(std::min(call[Role::size], max_argument_size));
  const bool handle_sized = size == model_.processes[process_].pointer_bytes;
  const bool takes_memory = parameter.takes_memory(), is_known = parameter.kind != Kind::unknown;
  if (!call[Role::value]) {
    const bool local = is_known ? parameter.kind == Kind::local : !handle_sized;
    return local ? Argument{0, {}, size, Form::local} : Argument{0, {}, 0, Form::null};
  }
  if (size > 8) {
    const std::string_view bytes = call.text(Role::value);
    if (std::string_view(model_.large_scalars)
            .substr(last_large_scalar_.first, last_large_scalar_.second) != bytes) {
      last_large_scalar_ = {model_.large_scalars.size(), bytes.size()};
      model_.large_scalars += bytes;
    }
    return {last_large_scalar_.first, {}, size, Form::scalar};
  }

  const uint64_t value = call.words[trace::call::small_value];
  if (!handle_sized) return {value, {}, size, Form::scalar};
  if (!value && takes_memory) return {0, {}, 0, Form::null};
  ObjectId id = handles_.find(value);
  const Type type = id ? model_.objects[id].type : Type::nothing;
  const bool is_memory = type == Type::mem && parameter.kind != Kind::value;
  if (!is_memory && type != Type::sampler && !takes_memory) return {value, {}, size, Form::scalar};
  id = handles_.resolve_as(call, call.index(Role::value), value,
                           type == Type::sampler ? type : Type::mem);
  return {value, id, 0, type == Type::sampler ? Form::sampler : Form::memory};
}

void Launches::leave_set_argument(const OpenCall& call) {
  const uint64_t index = call[Role::index];
  if (!call.object(Role::kernel) || index >= max_argument_index) return;
  KernelState& state = state_of(call.object(Role::kernel));
  if (state.values.size() <= index) state.values.resize(index + 1);
  state.setters.set(index, model_.calls[call.id].thread, call.id, state.values[index]);
  if (state.values[index] == call.argument) return;
  state.values[index] = call.argument;
  state.snapshot = {};
}

void Launches::clone(ObjectId from, ObjectId to) {
  if (!from || !to) return;
  const std::vector<Argument> values = state_of(from).values;
  state_of(to).values = values;
}

void Launches::forget(ObjectId kernel) {
  kernels_.erase(kernel);
  latest_ = {};
}

ArgumentsId Launches::store(ObjectId kernel, const std::vector<Argument>& values) {
  uint64_t hash = kernel.index();
  for (const Argument& value : values)
    hash = (hash ^ hash >> 29 ^ value.value) * 0x9E37'79B9'7F4A'7C15;
  auto& [recent_hash, recent] = recent_[hash >> 52];
  // The hash spares a look at rows that have long left the processor's cache.
  if (std::exchange(recent_hash, hash) == hash && recent &&
      model_.argument_sets[recent].kernel == kernel &&
      std::ranges::equal(model_.argument_values[model_.argument_sets[recent].values], values))
    return recent;
  const Slice slice{static_cast<uint32_t>(model_.argument_values.size()),
                    static_cast<uint32_t>(values.size())};
  for (const Argument& value : values) model_.argument_values.add(value);
  return recent = model_.argument_sets.add({kernel, slice});
}

ArgumentsId Launches::arguments(OpenCall& launch) {
  const ObjectId kernel = launch.object(Role::kernel);
  if (!kernel) return {};
  KernelState& state = state_of(kernel);
  // A kernel does not keep its arguments alive.
  for (size_t i = 0; i < state.values.size(); i++) {
    const Argument& argument = state.values[i];
    if (argument.object && model_.objects[argument.object].released)
      handles_.note_misuse(launch, {{},
                                    Misuse::Problem::released,
                                    static_cast<int8_t>(launch.index(Role::kernel)),
                                    static_cast<int32_t>(i),
                                    argument.value,
                                    argument.object});
  }
  if (const auto overwrite =
          state.setters.launch(model_.calls[launch.id].thread, launch.id, state.values))
    model_.overwrites.push_back(*overwrite);
  if (!state.snapshot) state.snapshot = store(kernel, state.values);
  return state.snapshot;
}

ShapeId Launches::shape(const OpenCall& launch, ObjectId device) {
  const ObjectId kernel = launch.object(Role::kernel);
  const Shape wanted{kernel ? model_.function_of_kernel(kernel) : FunctionId(0), device,
                     work_size_of(launch)};
  ShapeId& last = state_of(kernel).last_shape;
  if (last && same_shape(model_.shapes[last], wanted)) return last;
  const auto [found, added] = shapes_.insert(model_.shapes.add(wanted));
  if (!added) model_.shapes.remove_last();
  return last = *found;
}

ArgumentsId Launches::listed_memories(const OpenCall& call) {
  std::vector<Argument> values;
  call.for_each_listed(Role::mems, [&](ObjectId memory) {
    values.push_back({model_.objects[memory].handle, memory, 0, Argument::Form::memory});
  });
  const trace::List pointers = call.list(Role::pointers);
  for (size_t i = 0; i < pointers.size(); i++) values.push_back(pointer_argument(pointers[i]));
  if (call.has(Role::pointer)) values.push_back(pointer_argument(call[Role::pointer]));
  return values.empty() ? ArgumentsId() : store({}, values);
}

}  // namespace clwhy::model::build
