#include "check/apply/apply.hpp"

#include <algorithm>

#include "check/apply/tuned_kernels.hpp"
#include "check/buffers.hpp"
#include "check/table.hpp"
#include "trace/applied.hpp"

namespace clwhy::check::apply {
namespace {

using Place = kernel::Launch::Argument;

// Memory that the host has an address for is told apart by that address.
constexpr uint64_t host_addresses = 1;

// Of a memory object that the program holds.
struct Placement {
  Place place;
};

Place place_of_memory(const Driver& driver, cl_mem memory) {
  const auto number = [&](cl_mem of, cl_mem_info name) {
    return ask<uintptr_t, Api::clGetMemObjectInfo>(driver, of, name);
  };
  Place place{.size = number(memory, CL_MEM_SIZE)};
  while (const uintptr_t parent = number(memory, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    place.begin += number(memory, CL_MEM_OFFSET);
    memory = recorder::from_word<cl_mem>(parent);
  }
  const bool is_hosts = ask<cl_mem_flags, Api::clGetMemObjectInfo>(driver, memory, CL_MEM_FLAGS) &
                        CL_MEM_USE_HOST_PTR;
  place.memory = is_hosts ? host_addresses : recorder::to_word(memory);
  place.begin += is_hosts ? number(memory, CL_MEM_HOST_PTR) : 0;
  return place;
}

Place place_of(const Kernel::Argument& argument) {
  if (argument.set_pointer) {
    for (const auto& allocation : Table<Allocation>::all().list())
      if (const uint64_t offset = argument.address - allocation->address; offset < allocation->size)
        return {0, host_addresses, allocation->address, allocation->size, offset};
    return {.memory = argument.address ? Place::unknown_memory : 0};
  }
  const auto memory = Table<Placement>::all().find(argument.handle());
  Place place = memory ? memory->place : Place();
  place.value = argument.bytes ? kernel::scalar_value(*argument.bytes) : argument.size;
  return place;
}

// None if the driver should refuse it.
std::optional<kernel::Launch> launch_in(const Call& call, const Kernel& kernel) {
  const auto dimensions = call.get<cl_uint>("dims");
  const auto *global = call.get<const size_t*>("global"), *local = call.get<const size_t*>("local"),
             *offset = call.get<const size_t*>("offset");
  if (dimensions < 1 || dimensions > 3 || !global || !call.has_plausible_waits())
    return std::nullopt;
  kernel::Launch launch{{dimensions}};
  if (local) launch.range.local = {1, 1, 1};
  for (cl_uint d = 0; d < dimensions; d++) {
    if (!global[d] || (local && (!local[d] || global[d] % local[d]))) return std::nullopt;
    launch.range.global[d] = global[d];
    if (offset) launch.range.offset[d] = offset[d];
    if (local) (*launch.range.local)[d] = local[d];
  }
  for (const auto& [index, argument] : kernel.arguments) {
    if (index != launch.arguments.size()) return std::nullopt;
    launch.arguments.push_back(place_of(argument));
  }
  return launch;
}

bool pass_arguments(const Driver& driver, const Kernel& kernel, const TunedKernel& made,
                    const kernel::Range& range) {
  const cl_kernel handle = made.kernel.get();
  const std::vector<uint32_t> further = made.tuned->further_arguments(range);
  bool failed = kernel.arguments.size() + further.size() !=
                ask<cl_uint, Api::clGetKernelInfo>(driver, handle, CL_KERNEL_NUM_ARGS);
  for (const auto& [index, argument] : kernel.arguments) {
    // A null buffer has no bytes either, but the size of a handle.
    const bool grows = !argument.bytes && argument.size != sizeof(cl_mem);
    failed |= argument.set_pointer
                  ? argument.set_pointer(handle, index,
                                         recorder::from_word<const void*>(argument.address))
                  : driver.call<Api::clSetKernelArg>(
                        handle, index, argument.size * (grows ? made.tuned->local_scale : 1),
                        argument.bytes ? argument.bytes->data() : nullptr);
    failed |= !argument.bytes && !argument.set_pointer && !grows && made.tuned->local_scale > 1;
  }
  for (cl_uint index = kernel.arguments.size(); const uint32_t value : further)
    failed |= driver.call<Api::clSetKernelArg>(handle, index++, sizeof value, &value);
  for (const auto& [name, value] : kernel.execution_info)
    driver.call<Api::clSetKernelExecInfo>(handle, name, value.size(), value.data());
  return !failed;
}

// Returns why it did not make the call, if it did not.
std::string enqueue_tuned(Call& call, const Kernel& kernel, TunedKernel& made) {
  if (!made.obstacle.empty()) return made.obstacle;
  const auto queue = recorder::from_word<cl_command_queue>(call.first());
  if (!std::ranges::count(made.devices, ask<cl_device_id, Api::clGetCommandQueueInfo>(
                                            call.driver, queue, CL_QUEUE_DEVICE)))
    return "it was tuned for another device, " + made.tuned->device;
  const std::optional<kernel::Launch> launch = launch_in(call, kernel);
  if (!launch) return "the launch is empty, is not valid, or has groups of several sizes";
  if (const kernel::Condition* broken = made.tuned->broken_by(*launch))
    return "the tuning needs that " + broken->text;

  const std::lock_guard lock(made.launching);
  if (!pass_arguments(call.driver, kernel, made, launch->range))
    return "the tuned kernel does not take its arguments";
  // The main launch comes last, so that the program's event covers it and waits for its tails.
  const std::vector<kernel::Range> ranges = made.tuned->ranges_for(launch->range);
  Commands commands(call.driver, queue);
  Owned<cl_event> last;
  for (auto range = ranges.rbegin(); range != ranges.rend(); ++range) {
    const auto native = [](const kernel::Extent& it) {
      return std::array<size_t, 3>{it[0], it[1], it[2]};
    };
    const auto local = native(range->local.value_or(kernel::Extent()));
    last = commands.enqueue<Api::clEnqueueNDRangeKernel>(
        last ? std::vector{last.get()} : call.waits(), made.kernel.get(), range->dimensions,
        native(range->offset).data(), native(range->global).data(),
        range->local ? local.data() : nullptr);
    // After a tail has gone, the original would do its work twice.
    if (!last && range == ranges.rbegin()) return "the driver refuses to launch the tuned kernel";
    if (!last) break;
  }
  call.finish(static_cast<uint64_t>(commands.status));
  if (auto* event = call.get<cl_event*>("event"); event && last)
    call.driver.call<Api::clRetainEvent>(*event = last.get());
  return "";
}

void launch_tuned(Call& call) {
  const auto kernel = Table<Kernel>::all().find(call.get("kernel"));
  if (!kernel) return;
  std::optional<std::string> reason;
  for (const auto& made : tuned_kernels_for(call.driver, call.get<cl_kernel>("kernel"), *kernel))
    if (!call.is_done()) reason = enqueue_tuned(call, *kernel, *made);
  if (!reason) return;
  Record record(trace::applied_launch::kind, {});
  record.add(trace::applied_launch::kernel, kernel->name);
  record.add(trace::applied_launch::reason, *reason);
  record.write();
}

void count_references(const Call& call, int change) {
  const trace::Type type = call.signature.parameters[0].type;
  if (type == trace::Type::mem) Table<Placement>::all().count_reference(call.first(), change);
  if (type == trace::Type::program) Table<Program>::all().count_reference(call.first(), change);
  if (type == trace::Type::kernel) Table<Kernel>::all().count_reference(call.first(), change);
}

void before(Call& call) {
  const trace::Action action = call.signature.action;
  if (action == trace::Action::release) count_references(call, -1);
  if (action == trace::Action::free)
    Table<Allocation>::all().count_reference(call.get("pointer"), -1);
  if (action == trace::Action::build) before_program_call(call);
  if (action == trace::Action::launch) launch_tuned(call);
}

void after(Call& call) {
  if (!call.succeeded()) return;
  if (call.signature.action == trace::Action::retain) count_references(call, 1);
  if (call.signature.action == trace::Action::allocate) after_memory_call(call);
  if (call.signature.result == trace::Type::mem)
    Table<Placement>::all().add(
        call.result, std::make_shared<Placement>(Placement{
                         place_of_memory(call.driver, recorder::from_word<cl_mem>(call.result))}));
  after_program_call(call);
  // Now, so that a program that times its launches does not time this build.
  if (const auto kernel =
          call.api == Api::clCreateKernel ? Table<Kernel>::all().find(call.result) : nullptr)
    tuned_kernels_for(call.driver, recorder::from_word<cl_kernel>(call.result), *kernel);
}

}  // namespace

void make_call(Call& call) {
  const auto attempt = [&](void (*step)(Call&)) {
    try {
      step(call);
    } catch (const std::exception&) {  // nothing may be thrown at the program, whose own kernel
                                       // then runs
    }
  };
  attempt(before);
  if (!call.is_done()) call.forward();
  attempt(after);
}

}  // namespace clwhy::check::apply
