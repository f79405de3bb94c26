#include "opencl/device_choice.hpp"

#include <algorithm>
#include <cctype>

#include "opencl/names.hpp"

namespace clwhy::opencl {
namespace {

std::string as_choice(std::string_view typed) {
  std::string text(typed);
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  return text.erase(0, text.find_first_not_of(" \t\r\n"));
}

}  // namespace

std::vector<cl_device_id> devices_of(const DeviceQueries& cl, cl_platform_id platform) {
  cl_uint count = 0;
  if (cl.devices(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> devices(count);
  if (cl.devices(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr) != CL_SUCCESS)
    return {};
  return devices;
}

std::vector<ListedDevice> list_devices(const DeviceQueries& cl) {
  cl_uint count = 0;
  if (cl.platforms(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> platforms(count);
  if (cl.platforms(count, platforms.data(), nullptr) != CL_SUCCESS) return {};
  std::vector<ListedDevice> listed;
  for (std::size_t p = 0; p < platforms.size(); p++) {
    const std::vector<cl_device_id> ids = devices_of(cl, platforms[p]);
    for (std::size_t d = 0; d < ids.size(); d++) {
      cl_device_type type = 0;
      cl.device_info(ids[d], CL_DEVICE_TYPE, sizeof type, &type, nullptr);
      listed.push_back({platforms[p], ids[d], type, listed.size(),
                        std::to_string(p) + ":" + std::to_string(d),
                        text_answer(cl.device_info, ids[d], CL_DEVICE_NAME),
                        text_answer(cl.device_info, ids[d], CL_DEVICE_VENDOR),
                        text_answer(cl.device_info, ids[d], CL_DRIVER_VERSION),
                        text_answer(cl.platform_info, platforms[p], CL_PLATFORM_NAME),
                        text_answer(cl.platform_info, platforms[p], CL_PLATFORM_VERSION)});
    }
  }
  return listed;
}

DeviceMatch match_device(const ListedDevice& device, std::string_view typed) {
  std::string choice = as_choice(typed);
  const auto by_device = [](bool is) { return is ? DeviceMatch::device : DeviceMatch::none; };
  const auto is_in = [&](const std::string& names) {
    return as_choice(names).find(choice) != std::string::npos;
  };
  if (choice.empty()) return DeviceMatch::device;
  // A longer number is part of a name, such as 4090.
  if (choice.find_first_not_of("0123456789:.") == std::string::npos &&
      (choice.size() < 3 || choice.find_first_of(":.") != std::string::npos)) {
    std::replace(choice.begin(), choice.end(), '.', ':');
    return by_device(choice == device.position || choice == std::to_string(device.index));
  }
  if (choice == "gpu" || choice == "cpu" || choice == "accelerator")
    return by_device(choice == as_choice(device_kind(device.type)));
  if (is_in(device.platform_name + "\n" + device.platform_version)) return DeviceMatch::platform;
  return by_device(is_in(device.name + "\n" + device.vendor));
}

}  // namespace clwhy::opencl
