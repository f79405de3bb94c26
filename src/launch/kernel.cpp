#include <algorithm>

#include "launch/automatic.hpp"
#include "launch/guard.hpp"
#include "launch/views.hpp"

namespace clwhy {
namespace detail {
namespace {

opencl::Limits limits_of(cl_kernel kernel, const DeviceFacts& device) {
  opencl::Limits limits{device.limits};
  limits.kernel.max_group_size =
      query<std::size_t>(clGetKernelWorkGroupInfo, kernel, device.id, CL_KERNEL_WORK_GROUP_SIZE);
  limits.kernel.local_memory =
      query<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device.id, CL_KERNEL_LOCAL_MEM_SIZE);
  const auto [x, y, z] = query<std::array<std::size_t, 3>>(
      clGetKernelWorkGroupInfo, kernel, device.id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  limits.kernel.required_local = {x, y, z};
  return limits;
}

KernelFacts facts_of(const ProgramFacts& facts, const std::string& name) {
  const auto found = facts.find(name);
  return found == facts.end() ? KernelFacts{} : found->second;
}

}  // namespace

KernelState::KernelState(std::shared_ptr<ProgramState> source, std::string kernel_name,
                         Handle<cl_kernel> own)
    : program(std::move(source)),
      name(std::move(kernel_name)),
      handle_given_out(own.get() != nullptr) {
  if (own.get()) {
    opencl::Limits limits = limits_of(own.get(), context().device);
    limits.kernel.local_memory = 0;  // It may count arguments that will be replaced.
    builds.push_back({{}, std::move(own), limits, facts_of(program->facts, name)});
  }
  selected = &build(program->primary_flavor);
  const cl_kernel kernel = selected->handle.get();
  unset = query<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  arguments.resize(unset);
  for (const Parameter& parameter : facts().parameters)
    parameters.push_back(describe_parameter(parameter));
  parameters.resize(arguments.size());
}

KernelBuild& KernelState::build(Flavor flavor, Keep keep) {
  for (KernelBuild& known : builds) {
    if (known.flavor == flavor) return known;
  }
  KernelBuild made{flavor};
  if (flavor.guarded) {
    made.handle = create_guard(*this, build({flavor.block_length}, keep), keep);
  } else {
    const auto built = program->build(flavor, keep);
    made.handle = create_kernel(*built, name);
    made.facts = facts_of(built->facts.empty() ? program->facts : built->facts, name);
  }
  made.limits = limits_of(made.handle.get(), context().device);
  return builds.emplace_back(std::move(made));
}

KernelBuild* KernelState::with_blocks(std::size_t length, Keep keep) {
  if (!facts().uses_block_len) return nullptr;
  if (length == builds.front().flavor.block_length) return &builds.front();
  const bool is_built = program->blocked.count(length) != 0;
  const bool in_advance = length == 1 || length == program->block_length;
  if (handle_given_out || !(is_built || (!in_advance && program->can_rebuild()))) return nullptr;
  KernelBuild& other = build({length}, keep);
  const bool alike =
      other.facts.uses_block_len && other.facts.parameters.size() == arguments.size();
  return alike ? &other : nullptr;
}

std::shared_ptr<KernelState> KernelState::clone(const std::shared_ptr<ProgramState>& source) const {
  auto copy = std::make_shared<KernelState>(source ? source : program, name);
  const std::size_t count = copy->arguments.size();
  copy->parameters = parameters;
  copy->parameters.resize(count);
  copy->hidden = count - visible_count();
  copy->finish = finish ? std::make_shared<KernelState>(finish->program, finish->name) : nullptr;
  copy->unshifted = unshifted;
  copy->elementwise = elementwise;
  copy->bounds_checked = bounds_checked;
  copy->blocked = blocked;
  copy->pinned = pinned;
  for (std::size_t index = 0; index < std::min(count, arguments.size()); ++index) {
    if (arguments[index].stamp) copy->store(index, arguments[index]);
  }
  return copy;
}

}  // namespace detail

using detail::Internals;
using detail::KernelState;
using detail::state_of;
using detail::Want;

template <class Self>
const std::string& Launchable<Self>::name() const {
  return state_of(*this).name;
}

template <class Self>
Self& Launchable<Self>::set_all(std::initializer_list<detail::ArgumentView> arguments) {
  state_of(*this).set_all(arguments);
  return static_cast<Self&>(*this);
}

template <class Self>
Self& Launchable<Self>::set_one(std::size_t index, const detail::ArgumentView& argument) {
  state_of(*this).set(index, argument);
  return static_cast<Self&>(*this);
}

template <class Self>
Event Launchable<Self>::enqueue(const Queue& queue, const Range& work_size,
                                const EventList& conditions) const {
  return detail::launch_automatic(
      {state_of(*this), Internals::share(queue), work_size, conditions, Want::event});
}

template <class Self>
void Launchable<Self>::submit(const Queue& queue, const Range& work_size,
                              const EventList& conditions) const {
  detail::launch_automatic(
      {state_of(*this), Internals::share(queue), work_size, conditions, Want::nothing});
}

template <class Self>
Variant Launchable<Self>::tune(const Queue& queue, const Range& work_size) const {
  return detail::tune_on_copies(state_of(*this), queue, work_size);
}

template <class Self>
Variant Launchable<Self>::variant(const Range& work_size) const {
  return detail::current_variant(state_of(*this), work_size);
}

template <class Self>
Self& Launchable<Self>::pin(const Variant& variant) {
  detail::check_variant(state_of(*this), variant);
  state_->pinned = variant;
  state_->recent.checked = false;
  return static_cast<Self&>(*this);
}

template <class Self>
Self& Launchable<Self>::unpin() {
  state_of(*this).pinned.reset();
  state_->recent.checked = false;
  return static_cast<Self&>(*this);
}

template <class Self>
Self Launchable<Self>::clone() const {
  return Internals::make<Self>(state_of(*this).clone());
}

template class Launchable<Kernel>;
template class Launchable<Elementwise>;

Kernel Kernel::wrap(const Context& context, cl_kernel kernel) {
  auto handle = detail::Handle<cl_kernel>::retain(kernel);
  auto program =
      detail::wrap_program(Internals::share(context),
                           detail::query<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM));
  std::string name = detail::query_text(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
  return Internals::make<Kernel>(
      std::make_shared<KernelState>(std::move(program), std::move(name), std::move(handle)));
}

cl_kernel Kernel::get() const {
  if (!state_) return nullptr;
  detail::drop_shifts(*state_);
  if (!std::exchange(state_->handle_given_out, true)) {
    state_->recent = {};
    state_->recent_explicit = {};
  }
  state_->select(state_->builds.front());
  return state_->selected->handle.get();
}

cl_kernel Kernel::release() { return detail::give_up(state_, get()); }

KernelLimits Kernel::limits() const {
  const KernelState& kernel = state_of(*this);
  const detail::KernelBuild& build = kernel.builds.front();
  const auto ask = [&](auto type, cl_kernel_work_group_info what) {
    return static_cast<std::size_t>(detail::query<decltype(type)>(
        clGetKernelWorkGroupInfo, build.handle.get(), kernel.context().device.id, what));
  };
  KernelLimits limits;
  limits.max_group_size = static_cast<std::size_t>(opencl::group_size_limit(build.limits));
  limits.preferred_multiple = ask(std::size_t{}, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
  for (unsigned d = 0; d < 3; ++d) {
    limits.max_local_size[d] = std::min(
        static_cast<std::size_t>(opencl::item_size_limit(build.limits, d)), limits.max_group_size);
    limits.required_local_size[d] = static_cast<std::size_t>(build.limits.kernel.required_local[d]);
  }
  const auto all = static_cast<std::size_t>(build.limits.device.local_memory);
  limits.local_memory_used = static_cast<std::size_t>(build.limits.kernel.local_memory);
  limits.local_memory_free = all - std::min(all, limits.local_memory_used);
  limits.private_memory = ask(cl_ulong{}, CL_KERNEL_PRIVATE_MEM_SIZE);
  return limits;
}

Kernel& Kernel::bounds_checked(bool declared) {
  state_of(*this).bounds_checked = declared;
  state_->recent = {};
  return *this;
}

Kernel& Kernel::blocked(bool declared) {
  state_of(*this).blocked = declared;
  state_->recent = {};
  return *this;
}

Event Kernel::enqueue(const Queue& queue, const Range& work_size, CpuAdjust cpu_adjust,
                      const EventList& conditions) const {
  return detail::launch_explicit(
      {state_of(*this), Internals::share(queue), work_size, conditions, Want::event}, cpu_adjust);
}

Event Kernel::enqueue(const Queue& queue, const Range& work_size, const Range& local_size,
                      CpuAdjust cpu_adjust, const EventList& conditions) const {
  return detail::launch_explicit(
      {state_of(*this), Internals::share(queue), work_size, conditions, Want::event, &local_size},
      cpu_adjust);
}

void Kernel::submit(const Queue& queue, const Range& work_size, CpuAdjust cpu_adjust,
                    const EventList& conditions) const {
  detail::launch_explicit(
      {state_of(*this), Internals::share(queue), work_size, conditions, Want::nothing}, cpu_adjust);
}

void Kernel::submit(const Queue& queue, const Range& work_size, const Range& local_size,
                    CpuAdjust cpu_adjust, const EventList& conditions) const {
  detail::launch_explicit(
      {state_of(*this), Internals::share(queue), work_size, conditions, Want::nothing, &local_size},
      cpu_adjust);
}

}  // namespace clwhy
