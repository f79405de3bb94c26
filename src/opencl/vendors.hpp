// Values of CL_DEVICE_VENDOR_ID.
#pragma once

#include <cstdint>

namespace clwhy::opencl {

inline constexpr std::uint32_t amd_id = 0x1002, intel_id = 0x8086, nvidia_id = 0x10de;

}  // namespace clwhy::opencl
