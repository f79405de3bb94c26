#include "record/collect/driver_queries.hpp"

#include <stdexcept>
#include <vector>

#include "opencl/device_choice.hpp"
#include "opencl/functions.hpp"
#include "os/library.hpp"
#include "probe/measure.hpp"

namespace clwhy::collect {
namespace {

using opencl::text_answer;
using Queries = opencl::DeviceQueries;

Queries queries_of(void* loader) {
  const opencl::Functions cl{loader};
  return {cl.clGetPlatformIDs, cl.clGetPlatformInfo, cl.clGetDeviceIDs, cl.clGetDeviceInfo};
}

// Any width up to 64 bits, this being a little-endian machine.
uint64_t number_answer(const Queries& cl, cl_device_id device, cl_uint name) {
  uint64_t number = 0;
  cl.device_info(device, name, sizeof number, &number, nullptr);
  return number;
}

void tell_device(const Queries& cl, cl_device_id device, drain::FactSink tell) {
  const auto text = [&](cl_uint name) { return text_answer(cl.device_info, device, name); };
  const std::string name = text(CL_DEVICE_NAME);
  tell("device", name.empty() ? "(no name)" : name);
  const uint64_t type = number_answer(cl, device, CL_DEVICE_TYPE);
  tell("type", type & CL_DEVICE_TYPE_GPU           ? "GPU"
               : type & CL_DEVICE_TYPE_CPU         ? "CPU"
               : type & CL_DEVICE_TYPE_ACCELERATOR ? "accelerator"
                                                   : "custom");
  tell("vendor", text(CL_DEVICE_VENDOR));
  tell("version", text(CL_DEVICE_VERSION));
  tell("profile", text(CL_DEVICE_PROFILE));
  tell("driver_version", text(CL_DRIVER_VERSION));
  tell("opencl_c_version", text(CL_DEVICE_OPENCL_C_VERSION));
  constexpr std::pair<const char*, cl_uint> numbers[] = {
      {"compute_units", CL_DEVICE_MAX_COMPUTE_UNITS},
      {"clock_mhz", CL_DEVICE_MAX_CLOCK_FREQUENCY},
      {"global_memory_bytes", CL_DEVICE_GLOBAL_MEM_SIZE},
      {"local_memory_bytes", CL_DEVICE_LOCAL_MEM_SIZE},
      {"max_allocation_bytes", CL_DEVICE_MAX_MEM_ALLOC_SIZE},
      {"max_work_group_size", CL_DEVICE_MAX_WORK_GROUP_SIZE},
      {"timer_resolution_ns", CL_DEVICE_PROFILING_TIMER_RESOLUTION}};
  for (const auto& [key, query] : numbers)
    tell(key, std::to_string(number_answer(cl, device, query)));
  tell("extensions", text(CL_DEVICE_EXTENSIONS));
}

void tell_platform(const Queries& cl, cl_platform_id platform, drain::FactSink tell) {
  const auto text = [&](cl_uint name) { return text_answer(cl.platform_info, platform, name); };
  const std::string name = text(CL_PLATFORM_NAME);
  tell("platform", name.empty() ? "(no name)" : name);
  tell("vendor", text(CL_PLATFORM_VENDOR));
  tell("version", text(CL_PLATFORM_VERSION));
  for (cl_device_id device : devices_of(cl, platform)) tell_device(cl, device, tell);
}

std::vector<cl_platform_id> ask_for_platforms(decltype(&clGetPlatformIDs) query,
                                              drain::FactSink tell) {
  if (!query) {
    tell("problem", "loads, but is no OpenCL library");
    return {};
  }
  cl_uint count = 0;
  cl_int status = query(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(status == CL_SUCCESS ? count : 0);
  if (!platforms.empty() && (status = query(count, platforms.data(), nullptr)) != CL_SUCCESS)
    platforms.clear();
  if (platforms.empty())
    tell("problem", "loads, but offers no platform (status " + std::to_string(status) + ")");
  return platforms;
}

}  // namespace

void* open_loader(drain::FactSink tell) {
  std::string error;
  void* loader = os::load_opencl(error);
  if (loader) tell("loader", os::library_that_holds(os::find_symbol(loader, "clGetPlatformIDs")));
  if (!loader) tell("problem", "does not load: " + error);
  return loader;
}

void list_through_loader(drain::FactSink tell) {
  void* loader = open_loader(tell);
  if (!loader) return;
  const Queries cl = queries_of(loader);
  for (cl_platform_id platform : ask_for_platforms(cl.platforms, tell))
    tell_platform(cl, platform, tell);
}

void list_through_driver(const std::string& library, drain::FactSink tell) {
  std::string error;
  void* driver = os::load_library(library, error);
  if (!driver) return tell("problem", "does not load: " + error);
  void* (*find)(const char*) = nullptr;
  os::find_symbol(driver, "clGetExtensionFunctionAddress", find);
  void* query = find ? find("clIcdGetPlatformIDsKHR") : nullptr;
  if (!query) query = os::find_symbol(driver, "clIcdGetPlatformIDsKHR");
  for (cl_platform_id platform :
       ask_for_platforms(reinterpret_cast<decltype(&clGetPlatformIDs)>(query), tell))
    tell_platform(**reinterpret_cast<const Queries* const*>(platform), platform, tell);
}

void measure_device(size_t platform, size_t device, drain::FactSink tell) {
  void* loader = open_loader(tell);
  if (!loader) return;
  const Queries cl = queries_of(loader);
  try {
    const auto devices = devices_of(cl, ask_for_platforms(cl.platforms, tell).at(platform));
    tell(probe::ceilings_fact, probe::to_line(probe::measure_ceilings(loader, devices.at(device))));
  } catch (const std::exception& error) {
    tell("problem", error.what());
  }
}

}  // namespace clwhy::collect
