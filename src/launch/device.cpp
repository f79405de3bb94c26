#include "launch/state.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "opencl/device_choice.hpp"
#include "opencl/names.hpp"

namespace clwhy {
namespace {

using detail::query;
using detail::query_text;

cl_platform_id platform_of(cl_device_id device) {
  return query<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
}

cl_device_type type_of(cl_device_id device) {
  return query<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE);
}

std::vector<opencl::ListedDevice> available_devices() {
  // Some drivers' first calls are not safe to make from two threads.
  static std::mutex discovery;
  const std::lock_guard lock(discovery);
  std::vector<opencl::ListedDevice> available;
  for (opencl::ListedDevice& listed : opencl::list_devices(
           {clGetPlatformIDs, clGetPlatformInfo, clGetDeviceIDs, clGetDeviceInfo})) {
    if (query<cl_bool>(clGetDeviceInfo, listed.id, CL_DEVICE_AVAILABLE))
      available.push_back(std::move(listed));
  }
  return available;
}

// A GPU with its own memory, any GPU, an accelerator, a CPU. Then a platform that the choice names,
// since "intel" also matches PoCL on an Intel processor; then by compute units times clock.
auto merit(Device device, opencl::DeviceMatch match) {
  const cl_device_id id = device.get();
  cl_bool unified = CL_FALSE;
  if (device.is_gpu())
    clGetDeviceInfo(id, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, nullptr);
  const int rank = device.is_gpu() ? 3 - static_cast<int>(unified)
                                   : (type_of(id) & CL_DEVICE_TYPE_ACCELERATOR) != 0;
  const std::uint64_t clock = query<cl_uint>(clGetDeviceInfo, id, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  return std::tuple(query<cl_bool>(clGetDeviceInfo, id, CL_DEVICE_COMPILER_AVAILABLE), rank, match,
                    device.compute_units() * std::max<std::uint64_t>(clock, 1));
}

}  // namespace

std::vector<Device> Device::all() {
  std::vector<Device> devices;
  for (const opencl::ListedDevice& listed : available_devices()) devices.push_back(wrap(listed.id));
  return devices;
}

Device Device::choose(std::string_view choice) {
  std::string wanted = "\"" + std::string(choice) + "\"";
  if (const char* variable = std::getenv("CLWHY_DEVICE"); variable && choice.empty()) {
    choice = variable;
    wanted = "CLWHY_DEVICE=" + std::string(choice);
  }
  const std::vector<opencl::ListedDevice> listed = available_devices();
  if (listed.empty()) {
    detail::fail(CL_DEVICE_NOT_FOUND, "cannot choose a device",
                 "no OpenCL driver offers one; install your GPU's driver, or PoCL for the CPU");
  }
  const std::string words = detail::normalized(choice);
  std::optional<Device> best;
  auto best_match = opencl::DeviceMatch::none;
  std::string offer;
  for (const opencl::ListedDevice& one : listed) {
    offer += "\n  " + one.position + "  " + one.name + " (" +
             std::string(opencl::device_kind(one.type)) + ", " + one.platform_name + ")";
    const opencl::DeviceMatch match = opencl::match_device(one, words);
    if (match == opencl::DeviceMatch::none) continue;
    if (best && merit(wrap(one.id), match) <= merit(*best, best_match)) continue;
    best = wrap(one.id);
    best_match = match;
  }
  if (!best)
    detail::fail(CL_DEVICE_NOT_FOUND, "cannot choose a device",
                 wanted + " matches none of:" + offer);
  return *best;
}

std::string Device::name() const { return query_text(clGetDeviceInfo, id_, CL_DEVICE_NAME); }
std::string Device::vendor() const { return query_text(clGetDeviceInfo, id_, CL_DEVICE_VENDOR); }
bool Device::is_gpu() const { return (type_of(id_) & CL_DEVICE_TYPE_GPU) != 0; }
bool Device::is_cpu() const { return (type_of(id_) & CL_DEVICE_TYPE_CPU) != 0 && !is_gpu(); }

std::string Device::platform_name() const {
  return query_text(clGetPlatformInfo, platform_of(id_), CL_PLATFORM_NAME);
}

std::string Device::driver_version() const {
  return query_text(clGetDeviceInfo, id_, CL_DRIVER_VERSION);
}

unsigned Device::compute_units() const {
  return query<cl_uint>(clGetDeviceInfo, id_, CL_DEVICE_MAX_COMPUTE_UNITS);
}

bool Device::has_extension(std::string_view extension) const {
  const std::string all = " " + query_text(clGetDeviceInfo, id_, CL_DEVICE_EXTENSIONS) + " ";
  return all.find(" " + std::string(extension) + " ") != std::string::npos;
}

detail::DeviceFacts::DeviceFacts(cl_device_id device) : id(device) {
  const Device named = Device::wrap(id);
  const std::string version = query_text(clGetDeviceInfo, id, CL_DEVICE_VERSION);
  const std::string platform = query_text(clGetPlatformInfo, platform_of(id), CL_PLATFORM_VERSION);
  limits.version = opencl::parse_version(version);
  limits.address_bits = query<cl_uint>(clGetDeviceInfo, id, CL_DEVICE_ADDRESS_BITS);
  limits.max_group_size = query<std::size_t>(clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  limits.local_memory = query<cl_ulong>(clGetDeviceInfo, id, CL_DEVICE_LOCAL_MEM_SIZE);
  const auto items =
      query_sequence<std::vector<std::size_t>>(clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  limits.max_dimensions = static_cast<unsigned>(std::min<std::size_t>(items.size(), 3));
  std::copy_n(items.begin(), limits.max_dimensions, limits.max_item_sizes.begin());

  cpu = named.is_cpu();
  vectorizes_items =
      query<cl_uint>(clGetDeviceInfo, id, CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT) == 1;
  locks_event_in_callback = named.platform_name() == "rusticl";
  llvmpipe = named.name().rfind("llvmpipe", 0) == 0;
  has_doubles = named.has_extension("cl_khr_fp64");
  has_1_2 =
      CLWHY_LINKS_OPENCL_1_2 && std::min(limits.version, opencl::parse_version(platform)) >= 120;
  compute_units = std::max(named.compute_units(), 1U);
  base_alignment =
      std::max(query<cl_uint>(clGetDeviceInfo, id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U);
  max_allocation = query<cl_ulong>(clGetDeviceInfo, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  max_constant = query<cl_ulong>(clGetDeviceInfo, id, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  memory = query<cl_ulong>(clGetDeviceInfo, id, CL_DEVICE_GLOBAL_MEM_SIZE);
  identity = named.name() + "\n" + version + "\n" + named.driver_version() + "\n" + platform + "\n";
}

}  // namespace clwhy
