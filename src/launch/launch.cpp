#include "launch/launch.hpp"

#include "launch/command.hpp"
#include "launch/guard.hpp"

namespace clwhy::detail {
namespace {

// Left to the driver, a size without divisors runs in groups of one. Below this many work-items
// that costs less than a second launch.
constexpr std::uint64_t least_worth_cutting = 8192;

opencl::Sizes widen_sizes(const std::array<std::size_t, 3>& sizes) {
  return {sizes[0], sizes[1], sizes[2]};
}

opencl::WorkSize requested_size(const Request& request) {
  opencl::WorkSize size = to_work_size(request.work);
  if (request.local) size.local = widen_sizes(request.local->sizes());
  return size;
}

void refuse_if_broken(const Request& request, const opencl::WorkSize& size,
                      const opencl::Limits& limits, cl_int code) {
  const auto broken = opencl::broken_rule(size, limits, code);
  if (broken) refuse_launch(request, code ? code : broken->code, broken->text());
}

// The rules are tried on the caller's own numbers first, and then on what the driver was given.
[[noreturn]] void explain_refusal(const Request& request, const KernelBuild& build,
                                  const opencl::WorkSize& part, cl_int code) {
  if (code == CL_INVALID_KERNEL_ARGS) refuse_launch(request, code, request.kernel.describe_unset());
  const bool about_sizes = code == CL_OUT_OF_RESOURCES || code == CL_INVALID_GLOBAL_WORK_SIZE ||
                           code == CL_INVALID_VALUE ||
                           (code <= CL_INVALID_WORK_DIMENSION && code >= CL_INVALID_GLOBAL_OFFSET);
  if (about_sizes && request.local)
    refuse_if_broken(request, requested_size(request), build.limits, code);
  if (about_sizes) refuse_if_broken(request, part, build.limits, code);
  refuse_launch(request, code, "");
}

// Some drivers end the process when local memory runs out, so that is not left to them.
void use_arguments(const Request& request, const KernelBuild& build, const opencl::WorkSize& size) {
  std::uint64_t local_bytes = build.limits.kernel.local_memory;
  for (const Argument& argument : request.kernel.arguments) {
    local_bytes += argument.local_bytes;
    if (argument.memory) argument.memory->used_on(*request.queue);
  }
  if (local_bytes <= build.limits.device.local_memory) return;
  opencl::Limits limits = build.limits;
  limits.kernel.local_memory = local_bytes;
  refuse_if_broken(request, size, limits, CL_OUT_OF_RESOURCES);
}

Handle<cl_event> enqueue_part(const Request& request, const KernelBuild& build,
                              const opencl::WorkSize& part, cl_uint count,
                              const cl_event* conditions, bool wants_event) {
  std::size_t offset[3] = {};
  std::size_t global[3] = {};
  std::size_t local[3] = {};
  for (unsigned d = 0; d < part.dimensions; ++d) {
    offset[d] = static_cast<std::size_t>(part.offset[d]);
    global[d] = static_cast<std::size_t>(part.global[d]);
    if (part.local) local[d] = static_cast<std::size_t>((*part.local)[d]);
  }
  cl_event event = nullptr;
  const cl_int status = request.queue->context->with_room([&] {
    return clEnqueueNDRangeKernel(request.queue->handle.get(), build.handle.get(), part.dimensions,
                                  offset[0] || offset[1] || offset[2] ? offset : nullptr, global,
                                  part.local ? local : nullptr, count, conditions,
                                  wants_event ? &event : nullptr);
  });
  if (status != CL_SUCCESS) explain_refusal(request, build, part, status);
  return Handle(event);
}

Plan plan_explicit(const Request& request, bool adjusted) {
  KernelState& kernel = request.kernel;
  KernelBuild& primary = kernel.builds.front();
  opencl::WorkSize size = requested_size(request);
  const opencl::Sizes& required = primary.limits.kernel.required_local;
  if (request.local &&
      (request.local->dimensions() != size.dimensions || request.local->has_offset())) {
    refuse_launch(request, CL_INVALID_WORK_DIMENSION,
                  "the local size needs the work size's " + counted(size.dimensions, "dimension") +
                      ", and no offset");
  }
  if (request.work.empty()) return {&primary, {}};
  if (!size.local && required[0] != 0) size.local = required;
  // Also where the driver would allow a smaller last group, so that programs stay portable.
  if (size.local && !opencl::divides(*size.local, size))
    refuse_if_broken(request, size, primary.limits, 0);
  if (!adjusted) return {&primary, {size}};

  KernelBuild* build = &primary;
  const std::size_t wanted = kernel.context().device.cpu ? kernel.program->block_length : 1;
  // With a local size, rounding up must not carry a window past its end.
  const bool spills =
      request.work.has_offset() && size.local && size.global[0] % (wanted * (*size.local)[0]) != 0;
  if (KernelBuild* blocks = choose_blocks(kernel, spills ? 1 : wanted, request.work)) {
    build = blocks;
    if (const std::size_t length = blocks->flavor.block_length; length > 1)
      return {blocks, {opencl::reduce_launch(size, length)}};
  }
  if (build->facts.splittable() && opencl::product(size.global, 3) >= least_worth_cutting) {
    if (const auto awkward = opencl::awkward_size(size, build->limits)) {
      return {build,
              opencl::split_launch(size, awkward->suggested_local, tail_groups(kernel.context())),
              1, size};
    }
  }
  return {build, {size}};
}

// For a queue in which another command could come between a main launch and its tail.
Plan in_one_launch(KernelState& kernel, const Plan& split) {
  const bool worth_a_build = opencl::product(split.whole.global, 3) >= least_worth_cutting;
  const auto guarded =
      worth_a_build
          ? plan_guard(kernel, split, split.parts[0].local.value_or(opencl::Sizes{1, 1, 1}),
                       Keep::on_disk)
          : std::nullopt;
  return guarded.value_or(Plan{split.build, {split.whole}, split.span});
}

}  // namespace

opencl::TailGroups tail_groups(const ContextState& context) {
  return context.device.loops_over_items() ? opencl::TailGroups::single : opencl::TailGroups::whole;
}

opencl::WorkSize to_work_size(const Range& work) {
  return {work.dimensions(), widen_sizes(work.sizes()), std::nullopt, widen_sizes(work.offset())};
}

void refuse_launch(const Request& request, cl_int code, const std::string& reason) {
  const opencl::WorkSize size = requested_size(request);
  const bool has_offset = size.offset != opencl::Sizes{};
  const std::size_t conditions = request.conditions.size();
  fail(code,
       "cannot launch `" + request.kernel.name + "` (" + opencl::to_string(size) +
           (has_offset ? ", " : ", no offset, ") +
           (conditions ? counted(conditions, "condition") : "no conditions") + ")",
       reason);
}

void check_request(const Request& request) {
  const KernelState& kernel = request.kernel;
  if (request.queue->context->handle.get() != kernel.context().handle.get()) {
    refuse_launch(request, CL_INVALID_CONTEXT,
                  "the kernel and the queue belong to different contexts");
  }
  if (const auto reason = foreign_condition(*request.queue, request.conditions))
    refuse_launch(request, CL_INVALID_CONTEXT, *reason);
  for (unsigned d = 0; d < 3; ++d) {
    // Half the range leaves room to round up; no device could run more.
    if (request.work.sizes()[d] <= SIZE_MAX / 2 && request.work.offset()[d] <= SIZE_MAX / 2)
      continue;
    refuse_launch(request, CL_INVALID_GLOBAL_WORK_SIZE,
                  "it is too large for any device; was it negative?");
  }
  if (kernel.unset == 0 || kernel.handle_given_out) return;
  if (const std::string unset = kernel.describe_unset(); !unset.empty())
    refuse_launch(request, CL_INVALID_KERNEL_ARGS, unset);
}

KernelBuild* choose_blocks(KernelState& kernel, std::size_t wanted, const Range& work, Keep keep) {
  for (const std::size_t length : {wanted, std::size_t{1}}) {
    // The kernel stops at its own length, so a window's edges must fall between blocks.
    if (work.has_offset() && (work.offset()[0] % length != 0 || work.sizes()[0] % length != 0))
      continue;
    if (KernelBuild* build = kernel.with_blocks(length, keep)) return build;
  }
  return nullptr;
}

opencl::Sizes within_limits(opencl::Sizes local, unsigned dimensions,
                            const opencl::Limits& limits) {
  if (limits.kernel.required_local[0] != 0) return limits.kernel.required_local;
  std::uint64_t room = opencl::group_size_limit(limits);
  for (unsigned d = 0; d < 3; ++d) {
    const std::uint64_t most = d < dimensions ? opencl::item_size_limit(limits, d) : 1;
    local[d] = std::clamp<std::uint64_t>(local[d], 1, std::min(room, most));
    room /= local[d];
  }
  return local;
}

std::optional<Plan> plan_guard(KernelState& kernel, const Plan& plain, const opencl::Sizes& local,
                               Keep keep) {
  if (!can_guard(kernel, *plain.build)) return std::nullopt;
  try {
    KernelBuild& guard = kernel.build({plain.build->flavor.block_length, 1, true}, keep);
    const opencl::Sizes legal = within_limits(local, plain.whole.dimensions, guard.limits);
    return Plan{&guard, {opencl::pad_launch(plain.whole, legal)}, plain.span, plain.whole};
  } catch (const Error&) {
    kernel.guard_failed = true;
    return std::nullopt;
  }
}

Event run_plan(const Request& request, const Plan& plan) {
  KernelState& kernel = request.kernel;
  const bool wants_event = request.want == Want::event;
  const std::vector<opencl::WorkSize>& parts = plan.parts;
  const std::size_t count = parts.size();
  std::unique_lock<std::recursive_mutex> alone;
  if (count > 1 && !request.queue->out_of_order) {
    alone = request.queue->users.reserve();
    if (!alone) return run_plan(request, in_one_launch(kernel, plan));
  }
  if (kernel.elementwise) kernel.set_hidden(Hidden::span, plan.span);
  if (count == 1 && plan.build->flavor.guarded) set_guard_ends(kernel, *plan.build, plan.whole);
  if (count == 1 && request.repeats() && kernel.selected == plan.build) {
    request.queue->users.enter();
    Progress& progress = *request.queue->progress;
    const std::uint64_t follows = progress.ahead();
    Handle<cl_event> event = enqueue_part(request, *plan.build, parts[0], 0, nullptr, wants_event);
    if (wants_event) return make_event(request.queue, std::move(event), progress.add(follows));
    progress.add_unwatched();
    return {};
  }

  Command command(request.queue, request.conditions, "cannot launch a kernel");
  if (count == 0) return wants_event || command.count() ? command.no_work() : Event();
  KernelBuild& build = *plan.build;
  kernel.checked_for = nullptr;
  kernel.select(build);
  use_arguments(request, build, parts[0]);
  kernel.checked_for = request.queue.get();

  const bool chained = request.queue->out_of_order && count > 1;
  const bool timed = wants_event && (count == 1 || request.queue->profiling);
  Handle<cl_event> first =
      enqueue_part(request, build, parts[0], command.count(), command.list(), chained || timed);
  if (count == 1) return command.enqueued(std::move(first));

  Handle<cl_event> last;
  for (std::size_t n = 1; n < count; ++n) {
    const cl_event previous = n == 1 ? first.get() : last.get();
    // A condition that fails must stop every part.
    last = enqueue_part(request, build, parts[n], chained ? 1 : command.count(),
                        chained ? &previous : command.list(),
                        chained || (wants_event && n + 1 == count));
  }
  Event event = command.enqueued(std::move(last));
  if (event) state_of(event).first_part = std::move(first);
  return event;
}

Event launch_explicit(const Request& request, CpuAdjust cpu_adjust) {
  const bool adjusted = cpu_adjust == CpuAdjust::on;
  KernelState::RecentExplicit& recent = request.kernel.recent_explicit;
  const bool same = recent.plan.build && recent.adjusted == adjusted &&
                    recent.work == request.work &&
                    (request.local ? recent.local == *request.local : !recent.local);
  if (!same || !request.repeats()) check_request(request);
  if (!same) {
    recent = {request.work, request.local ? std::optional(*request.local) : std::nullopt, adjusted,
              plan_explicit(request, adjusted)};
  }
  return run_plan(request, recent.plan);
}

}  // namespace clwhy::detail
