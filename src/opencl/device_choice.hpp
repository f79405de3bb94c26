// Which device a user means, by `--device` or CLWHY_DEVICE.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "opencl/cl.hpp"

namespace clwhy::opencl {

// Also the front of the dispatch table that every driver's handles point to.
struct DeviceQueries {
  decltype(&clGetPlatformIDs) platforms;
  decltype(&clGetPlatformInfo) platform_info;
  decltype(&clGetDeviceIDs) devices;
  decltype(&clGetDeviceInfo) device_info;
};

struct ListedDevice {
  cl_platform_id platform{};
  cl_device_id id{};
  cl_device_type type{};
  std::size_t index = 0;  // among all devices
  std::string position;   // "0:1": the platform's index and the device's, as `clwhy info` shows
  std::string name, vendor, driver_version, platform_name, platform_version;
};

std::vector<cl_device_id> devices_of(const DeviceQueries& cl, cl_platform_id platform);
std::vector<ListedDevice> list_devices(const DeviceQueries& cl);

// A platform's match is the better: "intel" also matches PoCL's device on an Intel processor.
enum class DeviceMatch { none, device, platform };

// A choice is a position (`0:1` or `0.1`), an index, `gpu`, `cpu`, `accelerator`, or part of a name
// of the device, its vendor or its platform, in any letter case. An empty one matches all.
DeviceMatch match_device(const ListedDevice& device, std::string_view choice);

// A text from clGetDeviceInfo or its like, without the padding that some drivers add.
template <class Query, class Handle>
std::string text_answer(Query query, Handle handle, cl_uint name) {
  std::size_t size = 0;
  if (query(handle, name, 0, nullptr, &size) != CL_SUCCESS) return "";
  std::string text(size + 1, '\0');
  query(handle, name, size, text.data(), nullptr);
  text.resize(text.find('\0'));
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

}  // namespace clwhy::opencl
