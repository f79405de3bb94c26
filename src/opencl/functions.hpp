// The entry points of an OpenCL library that was opened at run time: cl.clFinish(queue).
#pragma once

#include "opencl/cl.hpp"
#include "os/library.hpp"
#include "trace/api_list.hpp"
// After cl.hpp, which chooses the version.
#include <CL/cl_gl.h>

namespace clwhy::opencl {

// Those that the library lacks are null, and all are without a library.
struct Functions {
  void* library = nullptr;
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name that is being declared
#define CLWHY_POINTER(name, action, signature) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find(#name));
  CLWHY_CORE_API(CLWHY_POINTER)
#undef CLWHY_POINTER
  // NOLINTEND(bugprone-macro-parentheses)

  void* find(const char* name) const { return library ? os::find_symbol(library, name) : nullptr; }
};

}  // namespace clwhy::opencl
