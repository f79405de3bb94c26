#include "experiment/engine/driver.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "opencl/names.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::replay {
namespace {

template <class Query, class Handle>
std::string driver_text(Query query, Handle handle, cl_uint name) {
  char text[1024] = {};
  query(handle, name, sizeof text - 1, text, nullptr);
  return std::string(text::trim(text));
}

bool device_matches(const Device& device, const std::string& wanted) {
  if (wanted.find_first_not_of("0123456789.") == std::string::npos && wanted.size() <= 3)
    return device.position == wanted || device.position == wanted + ".0";
  if (wanted == "cpu" || wanted == "gpu" || wanted == "accelerator")
    return text::lower_case(opencl::device_kind(device.type)) == wanted;
  std::string names = text::lower_case(device.name + '\n' + device.platform_name);
  if (device.platform_name == "Portable Computing Language") names += "\npocl";
  return names.find(wanted) != std::string::npos;
}

}  // namespace

Cl open_opencl(const std::string& library) {
  void* handle = dlopen(library.empty() ? "libOpenCL.so.1" : library.c_str(), RTLD_NOW);
  if (!handle && library.empty()) handle = dlopen("libOpenCL.so", RTLD_NOW);
  if (!handle) throw text::BadInput(fmt::format("cannot load OpenCL: {}", dlerror()));
  Cl cl{.library = handle};
#define CLWHY_LOOK_UP(name, action, signature) \
  cl.name = reinterpret_cast<decltype(cl.name)>(dlsym(handle, #name));
  CLWHY_CORE_API(CLWHY_LOOK_UP)
#undef CLWHY_LOOK_UP
  if (!cl.clGetPlatformIDs) throw text::BadInput(fmt::format("{} is no OpenCL library", library));
  return cl;
}

std::vector<Device> list_devices(const Cl& cl) {
  constexpr cl_uint most = 64;
  std::vector<Device> devices;
  cl_platform_id platforms[most] = {};
  cl.clGetPlatformIDs(most, platforms, nullptr);
  for (cl_uint p = 0; p < most && platforms[p]; p++) {
    cl_device_id ids[most] = {};
    cl.clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, most, ids, nullptr);
    for (cl_uint d = 0; d < most && ids[d]; d++) {
      Device& device = devices.emplace_back(Device{platforms[p], ids[d]});
      cl.clGetDeviceInfo(ids[d], CL_DEVICE_TYPE, sizeof device.type, &device.type, nullptr);
      device.position = fmt::format("{}.{}", p, d);
      device.name = driver_text(cl.clGetDeviceInfo, ids[d], CL_DEVICE_NAME);
      device.driver_version = driver_text(cl.clGetDeviceInfo, ids[d], CL_DRIVER_VERSION);
      device.platform_name = driver_text(cl.clGetPlatformInfo, platforms[p], CL_PLATFORM_NAME);
    }
  }
  return devices;
}

std::string build_log(const Cl& cl, cl_program program, cl_device_id device) {
  size_t size = 0;
  cl.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size + 1, '\0');
  cl.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  return std::string(text::trim(log.c_str()));
}

Device choose_device(const Cl& cl, std::string_view typed, std::string_view recorded_name) {
  const std::vector<Device> devices = list_devices(cl);
  if (devices.empty())
    throw text::BadInput("this machine has no OpenCL device; `clwhy info` says why");
  const std::string wanted = text::lower_case(text::trim(typed));
  if (wanted.empty()) {
    for (const Device& device : devices)
      if (device.name == text::trim(recorded_name)) return device;
    for (const Device& device : devices)
      if (device.type & CL_DEVICE_TYPE_GPU) return device;
    return devices[0];
  }
  std::vector<std::string> listed;
  for (const Device& device : devices) {
    if (device_matches(device, wanted)) return device;
    listed.push_back(fmt::format("{} {} ({})", device.position, device.name, device.platform_name));
  }
  throw text::BadInput(
      fmt::format("no device matches `{}`; this machine has {}", typed, text::join_and(listed)));
}

}  // namespace clwhy::replay
