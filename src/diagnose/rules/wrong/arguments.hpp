// For rules that hold a launch's arguments against its kernel's parameters.
#pragma once

#include <algorithm>

#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

// Calls `check(launch, function, index, argument)`, which says whether it found anything. A set of
// arguments in which it found nothing is not offered again.
template <class Check>
void check_arguments(const Model& model, Check check) {
  std::vector<bool> is_clean(model.argument_sets.size());
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    if (command.kind != CommandKind::launch || !command.arguments ||
        is_clean[command.arguments.index()])
      continue;
    const Shape& shape = model.shapes[command.shape()];
    if (std::ranges::min(shape.size.global) == 0) continue;
    const auto arguments = model.arguments_of(id);
    bool found = false;
    for (size_t i = 0; i < arguments.size(); i++)
      found |= check(id, model.functions[shape.function], i, arguments[i]);
    is_clean[command.arguments.index()] = !found;
  }
}

inline bool is_memory(const Model& model, const Argument& argument) {
  return argument.object && model.objects[argument.object].type == Type::mem;
}

// The cause for FindingGroups that keeps the parameters of one line's kernels apart.
inline uint64_t key_of_parameter(const Function& function, size_t index) {
  return uint64_t{function.name_index} << 16 | index;
}

// The part of `argument-mismatch` that judges the bits of numbers.
void find_mistyped_numbers(Inquiry& inquiry);

}  // namespace clwhy::diagnose::wrong
