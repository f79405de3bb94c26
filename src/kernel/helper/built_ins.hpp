// What OpenCL C's built-in functions do, by their names.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <vector>

#include "kernel/facts.hpp"

namespace clwhy::kernel {

enum class BuiltIn : uint8_t {
  other,
  barrier,  // of a work-group
  sub_group_barrier,
  group_function,  // another that a whole work-group must call together
  fence,
  vector_load,
  vector_store,
  async_copy,
  image_read,
  image_write,
  atomic,
  second_result,  // it stores one through its last argument
  no_access,      // it may be given a pointer or an image, and leaves the memory alone
  print,
};
BuiltIn kind_of_built_in(llvm::StringRef name);

inline bool is_one_of(llvm::StringRef name, std::initializer_list<llvm::StringRef> names) {
  return llvm::is_contained(names, name);
}

std::vector<Kernel::Feature> features_of_built_in(llvm::StringRef name);

enum class Touch : uint8_t { nothing, read, write, read_and_write, atomic };

// What it does with the pointer, image or pipe at `index`. `is_const` is of the pointer's target in
// the function's own declaration.
Touch touch_by_built_in(llvm::StringRef name, unsigned index, bool is_const);

}  // namespace clwhy::kernel
