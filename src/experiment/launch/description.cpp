#include "experiment/launch/description.hpp"

namespace clwhy::experiment {

kernel::Range range_of(const opencl::WorkSize& size) {
  kernel::Range range{size.dimensions};
  if (size.local) range.local = {1, 1, 1};
  for (unsigned d = 0; d < std::min(size.dimensions, 3U); d++) {
    range.global[d] = size.global[d];
    range.offset[d] = size.offset[d];
    if (size.local) (*range.local)[d] = (*size.local)[d];
  }
  return range;
}

opencl::WorkSize work_size_of(const kernel::Range& range) {
  return {range.dimensions, range.global, range.local, range.offset};
}

kernel::Launch launch_of(const model::Model& model, model::CommandId command) {
  using Form = model::Argument::Form;
  kernel::Launch launch{range_of(model.shapes[model.commands[command].shape()].size)};
  for (const model::Argument& given : model.arguments_of(command)) {
    kernel::Launch::Argument& argument = launch.arguments.emplace_back();
    if (given.form == Form::scalar)
      argument.value = kernel::scalar_value(model.scalar_bytes(given));
    if (given.form == Form::local) argument.value = given.size;
    if (given.form != Form::memory && given.form != Form::pointer) continue;
    if (!given.object) {
      argument.memory = given.value ? kernel::Launch::Argument::unknown_memory : 0;
      continue;
    }
    const model::Memory& memory = model.memory(given.object);
    const model::ObjectId root = model.root_of(given.object);
    const bool is_part = memory.form == model::Memory::Form::sub_buffer;
    argument.memory = root.index() + 1;
    argument.begin = is_part ? memory.offset : 0;
    argument.size = std::max<uint64_t>(is_part ? memory.size : model.memory(root).size, 1);
    if (given.form == Form::pointer)
      argument.pointer = given.value - model.objects[given.object].handle;
  }
  return launch;
}

}  // namespace clwhy::experiment
