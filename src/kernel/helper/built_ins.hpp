// What OpenCL C's built-in functions do, by their names.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <vector>

#include "kernel/facts.hpp"

namespace clwhy::kernel {

std::vector<Kernel::Feature> features_of_built_in(llvm::StringRef name);

enum class Touch : uint8_t { nothing, read, write, read_and_write, atomic };

// What it does with the pointer, image or pipe at `index`. `is_const` is of the pointer's target in
// the function's own declaration.
Touch touch_by_built_in(llvm::StringRef name, unsigned index, bool is_const);

}  // namespace clwhy::kernel
