// Enqueues kernels, and explains why when that fails.
#pragma once

#include "launch/kernel_state.hpp"
#include "opencl/launch_plan.hpp"

namespace clwhy::detail {

enum class Want { nothing, event };

/// A launch as the caller asked for it.
struct Request {
  KernelState& kernel;
  const std::shared_ptr<QueueState>& queue;
  const Range& work;
  const EventList& conditions;
  Want want;
  const Range* local = nullptr;

  /// Nothing but its sizes needs checking, since the kernel's last launch was alike.
  bool repeats() const { return kernel.checked_for == queue.get() && conditions.empty(); }
};

opencl::WorkSize to_work_size(const Range& work);

/// A CPU runtime may compile for each new local size, so there the set of sizes is kept small. One
/// that vectorizes across work-items does not, and runs groups of one very slowly.
opencl::TailGroups tail_groups(const ContextState& context);

/// Throws "cannot launch `name` (sizes, conditions): CODE: reason".
[[noreturn]] void refuse_launch(const Request& request, cl_int code, const std::string& reason);

/// Throws if the queue is another context's, or an argument is unset.
void check_request(const Request& request);

/// Whether work-items may take blocks of `length`. A window's edges must fall between blocks, since
/// the kernel stops at its own length, not the window's.
bool blocks_fit(const Range& work, std::size_t length);

/// Enqueues the plan's parts in a chain. If the first is refused, nothing has run.
Event run_plan(const Request& request, const Plan& plan);

Event launch_explicit(const Request& request, CpuAdjust cpu_adjust);

}  // namespace clwhy::detail
