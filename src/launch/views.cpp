#include "launch/views.hpp"

#include "launch/numbers.hpp"
#include "launch/outline.hpp"

namespace clwhy::detail {
namespace {

struct ShiftedSource {
  std::string text;
  std::vector<std::size_t> pointers;  // The parameters that have a shift, in the shifts' order.
};

// `k(__global float* x) {` becomes `k(__global float* clwhy_base_x, ulong clwhy_shift_x) {`, and
// the body starts by declaring `x`. No line moves. Unlike a wrapper, this suits local variables.
void shift_definition(const KernelState& kernel, const KernelText& definition,
                      ShiftedSource& source) {
  std::vector<Tokens> declared = split_parameters(definition.list);
  if (declared.size() != kernel.arguments.size()) return;
  std::vector<std::size_t> pointers;
  std::string shifts;
  std::string declarations;
  for (std::size_t index = 0; index < kernel.visible_count(); ++index) {
    const KernelParameter& parameter = kernel.parameters[index];
    Tokens& tokens = declared[index];
    const std::string& name = parameter.name;
    const bool array = tokens.size() > 2 && tokens.end()[-2].is("[") && tokens.back().is("]");
    if (array) tokens.resize(tokens.size() - 2);
    if (parameter.kind != Parameter::Kind::buffer || tokens.size() < 2 || !tokens.back().is(name))
      continue;
    std::string type;
    for (std::size_t at = 0; at + 1 < tokens.size(); ++at) type += tokens[at].text + " ";
    if (array) type += "* ";
    shifts += ", " + kernel.context().device.index_type() + " clwhy_shift_" + name;
    declarations += " " + type + name + " = (" + type + ")((" +
                    (parameter.in_constant_memory ? "__constant" : "__global") +
                    " char*)clwhy_base_" + name + " + clwhy_shift_" + name + ");";
    pointers.push_back(index);
  }
  // Conditions may choose among several definitions, and the shifts must suit whichever is built.
  if (!source.pointers.empty() && pointers != source.pointers) return;
  source.text.insert(definition.body + 1, declarations);
  source.text.insert(definition.list_end, shifts);
  for (auto index = pointers.rbegin(); index != pointers.rend(); ++index)
    source.text.insert(declared[*index].back().offset, "clwhy_base_");
  source.pointers = std::move(pointers);
}

ShiftedSource shift_source(const KernelState& kernel) {
  const Recipe& recipe = kernel.program->recipe;
  const std::string options = recipe.options + " " + kernel.program->settings;
  ShiftedSource source{recipe.source};
  if (!is_plain_text(recipe.source + "\n\n" + options)) return source;
  const std::vector<KernelText> outline = outline_kernels(tokenize(recipe.source), options);
  for (auto at = outline.rbegin(); at != outline.rend(); ++at) {
    if (at->name == kernel.name) shift_definition(kernel, *at, source);
  }
  return source;
}

std::shared_ptr<ProgramState> build_shifted(const KernelState& kernel,
                                            const ShiftedSource& source) {
  const ProgramState& original = *kernel.program;
  auto program = std::make_shared<ProgramState>(original);
  program->recipe.source = source.text;
  program->recipe.options += " -w";
  program->same_facts_in_all_flavors = original.same_facts_in_all_flavors || !original.has_blocks;
  Parameters& parameters = program->facts[kernel.name].parameters;
  parameters.resize(kernel.arguments.size());
  const std::string type = kernel.context().device.index_type();
  parameters.insert(parameters.end(), source.pointers.size(),
                    {Parameter::Kind::value, "", type, type + " "});
  program->primary = nullptr;
  program->blocked.clear();
  program->primary = program->build(original.primary_flavor, Keep::on_disk);
  for (const auto& [length, built] : original.blocked) {
    auto shifted = program->build({length}, Keep::on_disk);
    program->blocked[length] = std::move(shifted);
  }
  return program;
}

// False if the kernel's text does not allow it.
bool add_shifts(KernelState& kernel) {
  const ShiftedSource source = shift_source(kernel);
  if (source.pointers.empty()) return false;
  std::shared_ptr<KernelState> shifted;
  try {
    shifted = kernel.clone(build_shifted(kernel, source));
  } catch (const BuildError&) {
    return false;
  }
  std::size_t next = kernel.arguments.size();
  if (shifted->arguments.size() != next + source.pointers.size()) return false;
  for (const std::size_t index : source.pointers) {
    shifted->parameters[index].shift = next;
    shifted->set_index(next++, 0);
  }
  shifted->unshifted = kernel.program;
  kernel = std::move(*shifted);
  return true;
}

// Empty if the parameter now has a shift, and otherwise why it cannot.
std::string try_to_shift(KernelState& kernel, std::size_t index) {
  if (kernel.parameters[index].shift) return "";
  if (kernel.handle_given_out) return "its handle is shared through get() or wrap()";
  if (!kernel.program->can_rebuild())
    return "its program includes a file, has program-scope variables or was wrapped";
  if (!kernel.unshifted && !kernel.shifts_failed && !add_shifts(kernel))
    kernel.shifts_failed = true;
  if (kernel.parameters[index].shift) return "";
  return "another kernel calls it, or a macro hides its definition or this parameter";
}

// Replaces the argument's buffer by a sub-buffer, from the last aligned byte at or before its
// start.
void cut_sub_buffer(Argument& argument) {
  const std::size_t excess = argument.offset % argument.memory->context->device.base_alignment;
  argument.memory =
      create_sub_buffer(argument.memory, argument.offset - excess, argument.memory_bytes + excess);
  argument.offset = excess;
  argument.bytes = bytes_of(argument.memory->handle.get());
}

}  // namespace

std::uintptr_t start_address(const Argument& argument) {
  if (!argument.memory) return 0;
  return argument.memory->root().host_address + argument.memory->origin + argument.offset;
}

void place_view(KernelState& kernel, std::size_t index, Argument& argument) {
  const DeviceFacts& device = kernel.context().device;
  const KernelParameter& parameter = kernel.parameters[index];
  const std::size_t element = parameter.scalar.size * parameter.lanes;
  if (const std::size_t excess = element ? start_address(argument) % element : 0) {
    refuse_argument(kernel, index, CL_INVALID_ARG_VALUE,
                    "a " + parameter.type + " must start at a multiple of " +
                        counted(element, "byte") + ", and this memory starts " +
                        counted(excess, "byte") + " past one");
  }
  // The limit on constant memory counts all of the buffer that is passed.
  if (argument.memory->capacity > device.max_constant && argument.memory_bytes != 0 &&
      argument.memory_bytes <= device.max_constant && parameter.in_constant_memory)
    cut_sub_buffer(argument);
  if (argument.offset == 0) return;
  const std::string obstacle = try_to_shift(kernel, index);
  if (obstacle.empty()) return;
  if (argument.offset % device.base_alignment == 0) return cut_sub_buffer(argument);
  refuse_argument(kernel, index, CL_MISALIGNED_SUB_BUFFER_OFFSET,
                  "a slice that starts " +
                      counted(argument.offset % device.base_alignment, "byte") +
                      " past a multiple of " + std::to_string(device.base_alignment) +
                      " needs a second build of the kernel, but " + obstacle +
                      "; start at such a multiple, or pass the offset as a number");
}

void drop_shifts(KernelState& kernel) {
  if (!kernel.unshifted) return;
  for (std::size_t index = 0; index < kernel.visible_count(); ++index) {
    if (kernel.arguments[index].offset == 0) continue;
    fail(CL_INVALID_OPERATION, "cannot give out the handle of `" + kernel.name + "`",
         kernel.describe(index) + " is a slice, which a handle cannot hold; set a sub_buffer");
  }
  for (KernelParameter& parameter : kernel.parameters) parameter.shift = 0;
  kernel = std::move(*kernel.clone(std::exchange(kernel.unshifted, nullptr)));
}

}  // namespace clwhy::detail
