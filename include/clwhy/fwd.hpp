// The OpenCL C API, and the names that the library's headers need of each other.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#ifdef CL_HPP_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION CL_HPP_TARGET_OPENCL_VERSION
#else
#define CL_TARGET_OPENCL_VERSION 300
#endif
#endif
#include <CL/cl.h>

#include <memory>

namespace clwhy {

class Context;
class Queue;

namespace detail {

struct ContextState;
struct EventState;
struct KernelState;
struct MemoryState;
struct ProgramState;
struct QueueState;
struct SamplerState;
struct Internals;

/// What every OpenCL object of the library is: a reference, which copies share. It is empty when
/// default-constructed, moved from or released, and using it then throws.
template <class State>
class Shared {
 public:
  explicit operator bool() const noexcept { return state_ != nullptr; }

 protected:
  friend struct Internals;
  std::shared_ptr<State> state_;
};

}  // namespace detail
}  // namespace clwhy
