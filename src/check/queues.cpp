#include "check/queues.hpp"

#include <algorithm>

#include "opencl/vendors.hpp"
#include "os/paths.hpp"

namespace clwhy::check {

Queue::Queue(const Driver& driver, cl_command_queue handle)
    : driver(driver),
      handle(handle),
      context(ask<cl_context, Api::clGetCommandQueueInfo>(driver, handle, CL_QUEUE_CONTEXT)),
      device(ask<cl_device_id, Api::clGetCommandQueueInfo>(driver, handle, CL_QUEUE_DEVICE)),
      is_in_order(
          !(ask<cl_bitfield, Api::clGetCommandQueueInfo>(driver, handle, CL_QUEUE_PROPERTIES) &
            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) {
  const auto number = [&](cl_device_info name) {
    return ask<cl_ulong, Api::clGetDeviceInfo>(driver, device, name);
  };
  const auto vendor = ask<cl_uint, Api::clGetDeviceInfo>(driver, device, CL_DEVICE_VENDOR_ID);
  if (!(number(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU)) lanes = vendor == opencl::nvidia_id ? 32 : 64;
  local_memory = number(CL_DEVICE_LOCAL_MEM_SIZE);
  largest_group = ask<size_t, Api::clGetDeviceInfo>(driver, device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  shares_all_memory = number(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
  largest_shadow =
      std::min(number(CL_DEVICE_MAX_MEM_ALLOC_SIZE), number(CL_DEVICE_GLOBAL_MEM_SIZE) / 4);
  if (const std::string limit = os::environment_value(trace::checks::shadow_variable);
      !limit.empty())
    largest_shadow = std::min<uint64_t>(largest_shadow, std::stoull(limit));
}

Owned<cl_mem> Queue::make_buffer(uint64_t size, const void* contents) const {
  return own<Api::clReleaseMemObject>(
      driver, driver.create<Api::clCreateBuffer>(context, contents ? CL_MEM_COPY_HOST_PTR : 0, size,
                                                 const_cast<void*>(contents)));
}

std::shared_ptr<Workspace> Queue::take_workspace() {
  for (const std::shared_ptr<Workspace>& workspace : workspaces)
    if (is_in_order || workspace.use_count() == 1) return workspace;
  return workspaces.emplace_back(std::make_shared<Workspace>());
}

}  // namespace clwhy::check
