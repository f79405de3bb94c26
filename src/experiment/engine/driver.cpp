#include "experiment/engine/driver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include "os/library.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::experiment {

Cl open_opencl(const std::string& library) {
  std::string error;
  void* handle = library.empty() ? os::load_opencl(error) : os::load_library(library, error, true);
  if (!handle) throw std::runtime_error("cannot load OpenCL: " + error);
  Cl cl{.library = handle};
  if (!cl.clGetPlatformIDs)
    throw std::runtime_error(fmt::format("{} is no OpenCL library", library));
  return cl;
}

std::string build_log(const Cl& cl, cl_program program, cl_device_id device) {
  size_t size = 0;
  cl.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size + 1, '\0');
  cl.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  return std::string(text::trim(log.c_str()));
}

Device choose_device(const Cl& cl, std::string_view typed, std::string_view recorded_name) {
  const std::vector<Device> devices = opencl::list_devices(
      {cl.clGetPlatformIDs, cl.clGetPlatformInfo, cl.clGetDeviceIDs, cl.clGetDeviceInfo});
  if (devices.empty())
    throw std::runtime_error("this machine has no OpenCL device; `clwhy info` says why");
  if (text::trim(typed).empty()) {
    for (const Device& device : devices)
      if (device.name == text::trim(recorded_name)) return device;
    for (const Device& device : devices)
      if (device.type & CL_DEVICE_TYPE_GPU) return device;
    return devices[0];
  }
  const auto match = [&](const Device& device) { return opencl::match_device(device, typed); };
  if (Device best = *std::ranges::max_element(devices, {}, match);
      match(best) != opencl::DeviceMatch::none)
    return best;
  std::vector<std::string> listed;
  listed.reserve(devices.size());
  for (const Device& device : devices)
    listed.push_back(fmt::format("{} {} ({})", device.position, device.name, device.platform_name));
  throw text::BadInput(
      fmt::format("no device matches `{}`; this machine has {}", typed, text::join_and(listed)));
}

}  // namespace clwhy::experiment
