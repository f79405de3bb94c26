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

/// For a kernel that is declared to take blocks: its build with `wanted`, or else with blocks of
/// one. Null if it has no use for BLOCK_LEN, or only its first build can run.
KernelBuild* choose_blocks(KernelState& kernel, std::size_t wanted, const Range& work,
                           Keep keep = Keep::on_disk);

/// `local`, shrunk to what a build allows.
opencl::Sizes within_limits(opencl::Sizes local, unsigned dimensions, const opencl::Limits& limits);

/// The work-items of `plain` in one padded launch of a guard, if there can be one.
std::optional<Plan> plan_guard(KernelState& kernel, const Plan& plain, const opencl::Sizes& local,
                               Keep keep);

/// Enqueues the plan's parts in a chain. If the first is refused, nothing has run.
Event run_plan(const Request& request, const Plan& plan);

Event launch_explicit(const Request& request, CpuAdjust cpu_adjust);

}  // namespace clwhy::detail
