#include "record/collect/driver_queries.hpp"

#include <dlfcn.h>

#include <cstring>
#include <stdexcept>
#include <vector>

#include "opencl/cl.hpp"
#include "probe/measure.hpp"
#include "record/collect/files.hpp"

namespace clwhy::collect {
namespace {

// The front of the dispatch table that every driver's handles point to.
struct Queries {
  decltype(&clGetPlatformIDs) platforms;
  decltype(&clGetPlatformInfo) platform_info;
  decltype(&clGetDeviceIDs) devices;
  decltype(&clGetDeviceInfo) device_info;
};

template <class Function>
Function symbol_in(void* library, const char* name) {
  return reinterpret_cast<Function>(dlsym(library, name));
}

Queries queries_of(void* loader) {
  return {symbol_in<decltype(Queries::platforms)>(loader, "clGetPlatformIDs"),
          symbol_in<decltype(Queries::platform_info)>(loader, "clGetPlatformInfo"),
          symbol_in<decltype(Queries::devices)>(loader, "clGetDeviceIDs"),
          symbol_in<decltype(Queries::device_info)>(loader, "clGetDeviceInfo")};
}

template <class Query, class Handle>
std::string text_answer(Query query, Handle handle, cl_uint name) {
  size_t size = 0;
  if (query(handle, name, 0, nullptr, &size) != CL_SUCCESS) return "";
  std::string text(size, '\0');
  query(handle, name, size, text.data(), nullptr);
  text.resize(strlen(text.c_str()));
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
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

std::vector<cl_device_id> devices_of(const Queries& cl, cl_platform_id platform) {
  cl_uint count = 0;
  if (cl.devices(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> devices(count);
  if (cl.devices(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr) != CL_SUCCESS)
    return {};
  return devices;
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
  void* loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
  const std::string error = loader ? "" : dlerror();
  if (!loader) loader = dlopen("libOpenCL.so", RTLD_LAZY);
  if (Dl_info where; loader && dladdr(dlsym(loader, "clGetPlatformIDs"), &where))
    tell("loader", real_path(where.dli_fname));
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
  void* driver = dlopen(library.c_str(), RTLD_LAZY);
  if (!driver) return tell("problem", std::string("does not load: ") + dlerror());
  const auto find = symbol_in<void* (*)(const char*)>(driver, "clGetExtensionFunctionAddress");
  void* query = find ? find("clIcdGetPlatformIDsKHR") : nullptr;
  if (!query) query = dlsym(driver, "clIcdGetPlatformIDsKHR");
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
