#include "launch/program_state.hpp"

#include <algorithm>
#include <cstdlib>

namespace clwhy {
namespace detail {
namespace {

Tuning tuning_from_environment() {
  const char* variable = std::getenv("CLWHY_TUNING");
  const std::string word = normalized(variable ? variable : "");
  if (word.empty() || word == "online") return Tuning::online;
  if (word == "remembered") return Tuning::remembered;
  if (word == "pinned") return Tuning::pinned;
  fail(CL_INVALID_VALUE, "cannot create a context",
       "CLWHY_TUNING=" + word + " is none of online, remembered and pinned");
}

}  // namespace

void fail_empty(cl_int code, const char* what) {
  fail(code, std::string("cannot use an empty ") + what,
       "it was default-constructed, moved from or released");
}

ContextState::ContextState(Handle<cl_context> context, cl_device_id id)
    : handle(std::move(context)),
      device(id),
      cache(DiskCache::from_environment()),
      tuning(tuning_from_environment()) {
  first_driver_settings();
}

Handle<cl_command_queue> ContextState::create_queue(cl_command_queue_properties properties) const {
  cl_int status = CL_SUCCESS;
  Handle queue(clCreateCommandQueue(handle.get(), device.id, properties, &status));
  check(status, "cannot create a queue");
  return queue;
}

cl_command_queue ContextState::transfer_queue() {
  const std::lock_guard lock(mutex);
  if (!transfers.get()) transfers = create_queue(0);
  return transfers.get();
}

}  // namespace detail

using detail::ContextState;
using detail::Handle;
using detail::state_of;

Context::Context(Device device) {
  const cl_device_id id = device.get();
  const auto platform = detail::query<cl_platform_id>(clGetDeviceInfo, id, CL_DEVICE_PLATFORM);
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              reinterpret_cast<cl_context_properties>(platform), 0};
  cl_int status = CL_SUCCESS;
  Handle context(clCreateContext(properties, 1, &id, nullptr, nullptr, &status));
  if (status != CL_SUCCESS) detail::fail(status, "cannot create a context on " + device.name());
  state_ = std::make_shared<ContextState>(std::move(context), id);
  // Making a queue can wait for the device, so the one for uploads is made before there is work.
  if (!state_->device.cpu) state_->transfer_queue();
}

Context Context::wrap(cl_context context, cl_device_id device) {
  auto handle = Handle<cl_context>::retain(context);
  const auto devices = detail::query_sequence<std::vector<cl_device_id>>(clGetContextInfo, context,
                                                                         CL_CONTEXT_DEVICES);
  const auto found = device ? std::find(devices.begin(), devices.end(), device) : devices.begin();
  if (found == devices.end())
    detail::fail(CL_INVALID_DEVICE, "cannot wrap a context", "the device is not one of its own");
  return Context(std::make_shared<ContextState>(std::move(handle), *found));
}

cl_context Context::get() const noexcept { return state_ ? state_->handle.get() : nullptr; }
cl_context Context::release() { return detail::give_up(state_, get()); }
Device Context::device() const { return Device::wrap(state_of(*this).device.id); }
void Context::set_tuning(Tuning tuning) const { state_of(*this).tuning = tuning; }

Queue Context::make_queue(Mode modes) const {
  const ContextState& context = state_of(*this);
  // Running in order satisfies every condition that an out-of-order queue would.
  const auto offered = detail::query<cl_command_queue_properties>(
      clGetDeviceInfo, context.device.id, CL_DEVICE_QUEUE_PROPERTIES);
  const auto properties =
      static_cast<cl_command_queue_properties>(modes) & (offered | CL_QUEUE_PROFILING_ENABLE);
  return detail::Internals::make<Queue>(
      detail::QueueState::make(state_, context.create_queue(properties)));
}

}  // namespace clwhy
