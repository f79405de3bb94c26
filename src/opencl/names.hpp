// OpenCL's numbers in words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace clwhy::opencl {

/// "CL_INVALID_VALUE", or "error -9999" for a code that no specification names.
std::string error_name(std::int32_t code);

/// One line, in lower case and without a full stop. Empty for an unknown code.
std::string_view error_meaning(std::int32_t code);

// Bit fields, as "CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR". Unknown bits come last, in hexadecimal;
// no bit at all is "0".
std::string mem_flags_name(std::uint64_t flags);
std::string queue_flags_name(std::uint64_t flags);
std::string map_flags_name(std::uint64_t flags);
std::string device_type_name(std::uint64_t type);

/// "GPU", "CPU", "accelerator" or "custom device": a device type for use in a sentence.
std::string_view device_kind(std::uint64_t type);

// Enumerations, as "CL_RGBA". An unknown value is given in hexadecimal.
std::string channel_order_name(std::uint32_t order);
std::string channel_type_name(std::uint32_t type);
std::string mem_object_type_name(std::uint32_t type);

/// "CL_RGBA / CL_UNORM_INT8".
std::string image_format_name(std::uint32_t order, std::uint32_t type);

/// The bytes of one pixel in host memory, or 0 for an unknown format.
std::size_t pixel_size(std::uint32_t order, std::uint32_t type);

}  // namespace clwhy::opencl
