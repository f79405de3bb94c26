#include "probe/session.hpp"

#include <algorithm>
#include <bit>
#include <chrono>

#include "opencl/names.hpp"

namespace clwhy::probe {

void check(cl_int status, const char* what) {
  if (status != CL_SUCCESS)
    throw CallFailed(std::string("measuring the device, ") + what + " gave " +
                     opencl::error_name(status));
}

std::string DeviceQueries::text(cl_device_info name) const {
  size_t size = 0;
  cl.clGetDeviceInfo(id, name, 0, nullptr, &size);
  std::string value(size + 1, '\0');
  cl.clGetDeviceInfo(id, name, size, value.data(), nullptr);
  return value.erase(value.find('\0'));
}

Session::Session(const DeviceQueries& device)
    : device_(device),
      cl_(device.cl),
      context_(nullptr, cl_.clReleaseContext),
      queue_(nullptr, cl_.clReleaseCommandQueue) {
  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM, device.number<cl_context_properties>(CL_DEVICE_PLATFORM), 0};
  cl_int status = CL_SUCCESS;
  context_.reset(cl_.clCreateContext(properties, 1, &device.id, nullptr, nullptr, &status));
  check(status, "clCreateContext");
  queue_.reset(
      cl_.clCreateCommandQueue(context_.get(), device.id, CL_QUEUE_PROFILING_ENABLE, &status));
  check(status, "clCreateCommandQueue");
}

Owned<cl_mem> Session::buffer(size_t bytes) const {
  cl_int status = CL_SUCCESS;
  cl_mem made = cl_.clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
  check(status, "clCreateBuffer");
  return {made, cl_.clReleaseMemObject};
}

Owned<cl_kernel> Session::kernel(const std::string& source,
                                 std::initializer_list<cl_mem> buffers) const {
  cl_int status = CL_SUCCESS;
  const char* text = source.c_str();
  const Owned<cl_program> program(
      cl_.clCreateProgramWithSource(context_.get(), 1, &text, nullptr, &status),
      cl_.clReleaseProgram);
  check(status, "clCreateProgramWithSource");
  check(cl_.clBuildProgram(program.get(), 1, &device_.id, "-w -cl-mad-enable", nullptr, nullptr),
        "clBuildProgram");
  Owned<cl_kernel> made(cl_.clCreateKernel(program.get(), "probe", &status), cl_.clReleaseKernel);
  check(status, "clCreateKernel");
  cl_uint index = 0;
  for (cl_mem memory : buffers)
    check(cl_.clSetKernelArg(made.get(), index++, sizeof memory, &memory), "clSetKernelArg");
  return made;
}

size_t Session::group_size(cl_kernel kernel, size_t items) const {
  size_t limit = 1;
  cl_.clGetKernelWorkGroupInfo(kernel, device_.id, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit,
                               nullptr);
  return std::min(std::bit_floor(std::clamp<size_t>(limit, 1, 256)), items);
}

void Session::enqueue(cl_kernel kernel, size_t items, size_t group, cl_event* event) const {
  // Two dimensions, because some embedded devices take no more than 65,536 work-items in one.
  const size_t width = std::min<size_t>(items, 32768);
  const size_t global[] = {width, items / width}, local[] = {group, 1};
  check(cl_.clEnqueueNDRangeKernel(queue_.get(), kernel, 2, nullptr, global, local, 0, nullptr,
                                   event),
        "clEnqueueNDRangeKernel");
}

double Session::time(cl_kernel kernel, size_t items, unsigned repeats) const {
  const size_t group = group_size(kernel, items);
  const auto start = std::chrono::steady_clock::now();
  for (unsigned i = 0; i < repeats; i++) enqueue(kernel, items, group, nullptr);
  check(cl_.clFinish(queue_.get()), "clFinish");
  const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
  return std::max(taken.count(), 1.0);
}

double Session::latency(cl_kernel kernel, size_t items) const {
  cl_event made = nullptr;
  enqueue(kernel, items, group_size(kernel, items), &made);
  const Owned<cl_event> event(made, cl_.clReleaseEvent);
  check(cl_.clFinish(queue_.get()), "clFinish");
  cl_ulong queued = 0, start = 0;
  cl_.clGetEventProfilingInfo(made, CL_PROFILING_COMMAND_QUEUED, sizeof queued, &queued, nullptr);
  cl_.clGetEventProfilingInfo(made, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr);
  constexpr cl_ulong least_plausible = 100;
  return queued && start > queued + least_plausible ? static_cast<double>(start - queued) : 0;
}

}  // namespace clwhy::probe
