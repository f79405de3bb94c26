// The C type of each entry point.
#pragma once

#include <cstdint>

// Whichever of these functions the recorder defines, it exports.
#pragma GCC visibility push(default)
#include "opencl/cl.hpp"
// clang-format off
#include <CL/cl_egl.h>
#include <CL/cl_gl.h>
// clang-format on

// Newer than most systems' headers.
// NOLINTBEGIN(readability-redundant-declaration,readability-named-parameter)
extern "C" {
cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue, cl_kernel, cl_uint, const size_t*,
                                         const size_t*, size_t*);
cl_int clSetKernelArgDevicePointerEXT(cl_kernel, cl_uint, cl_ulong);
void* clSVMAllocWithPropertiesKHR(cl_context, const cl_ulong*, cl_uint, size_t, cl_int*);
cl_int clSVMFreeWithPropertiesKHR(cl_context, const cl_ulong*, cl_bitfield, void*);
}
// NOLINTEND(readability-redundant-declaration,readability-named-parameter)
#pragma GCC visibility pop

#include "trace/api.hpp"

namespace clwhy::recorder {

using trace::Api;

// Stands for a signature that differs between revisions: enough words for the longest. Every
// calling convention that we run on lets a caller pass more than the callee reads.
using OpaqueFunction = cl_int(void*, void*, void*, void*, void*, void*, void*, void*, void*, void*,
                              void*, void*, void*, void*, void*, void*);
inline constexpr size_t max_arguments = 16;

template <Api>
struct FunctionOf;
#define CLWHY_FUNCTION(name, action, signature)                                                   \
  template <>                                                                                     \
  struct FunctionOf<Api::name> {                                                                  \
    using Type = std::conditional_t<std::string_view(signature).ends_with("..."), OpaqueFunction, \
                                    decltype(::name)>;                                            \
  };
CLWHY_API(CLWHY_FUNCTION)
#undef CLWHY_FUNCTION

template <Api api>
using Function = typename FunctionOf<api>::Type;

constexpr size_t index_of(Api api) { return static_cast<size_t>(api); }

// The list's names are literals, so they end in NUL.
constexpr const char* c_name(Api api) { return trace::name_of(api).data(); }

}  // namespace clwhy::recorder
