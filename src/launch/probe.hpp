// Asks the driver's own compiler what each kernel can tell about its launch.
#pragma once

#include "launch/program_state.hpp"

namespace clwhy::detail {

/// Whether code that uses this name may be able to tell one launch of a range from another.
bool may_see_launch(const std::string& name);

/// The facts of every kernel in `built`, which was made from `recipe`. Whatever cannot be proved
/// keeps its safe default. `block_length` is the value of BLOCK_LEN, or 0 if that is not the
/// library's to choose.
ProgramFacts probe_program(const ContextState& context, const Recipe& recipe, cl_program built,
                           std::size_t block_length);

/// The same with nothing proved, for a program whose source may no longer build as it did.
ProgramFacts list_kernels(const ContextState& context, const Recipe& recipe, cl_program built);

std::string to_text(const ProgramFacts& facts);
ProgramFacts facts_from_text(const std::string& text);

}  // namespace clwhy::detail
