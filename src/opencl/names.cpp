#include "opencl/names.hpp"

#include <cinttypes>
#include <cstdio>
#include <initializer_list>

#include "opencl/cl.hpp"

namespace clwhy::opencl {
namespace {

struct NamedValue {
  std::uint64_t value;
  const char* name;
};

#define CLWHY_NAMED(name) \
  { name, #name }

std::string hexadecimal(std::uint64_t value) {
  char text[20];
  std::snprintf(text, sizeof text, "0x%" PRIX64, value);
  return text;
}

std::string name_bits(std::uint64_t bits, std::initializer_list<NamedValue> names) {
  std::string text;
  const auto append = [&](const std::string& name) { text += text.empty() ? name : " | " + name; };
  for (const NamedValue& named : names) {
    if (bits & named.value) append(named.name);
    bits &= ~named.value;
  }
  if (bits) append(hexadecimal(bits));
  return text.empty() ? "0" : text;
}

std::string name_value(std::uint64_t value, std::initializer_list<NamedValue> names) {
  for (const NamedValue& named : names) {
    if (named.value == value) return named.name;
  }
  return hexadecimal(value);
}

std::size_t channel_count(std::uint32_t order) {
  switch (order) {
    case CL_R:
    case CL_A:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_DEPTH: return 1;
    case CL_RG:
    case CL_RA:
    case CL_Rx: return 2;
    case CL_RGB:
    case CL_RGx:
    case CL_sRGB: return 3;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
    case CL_RGBx:
    case CL_sRGBx:
    case CL_sRGBA:
    case CL_sBGRA: return 4;
    default: return 0;
  }
}

}  // namespace

std::string mem_flags_name(std::uint64_t flags) {
  return name_bits(flags,
                   {CLWHY_NAMED(CL_MEM_READ_WRITE), CLWHY_NAMED(CL_MEM_WRITE_ONLY),
                    CLWHY_NAMED(CL_MEM_READ_ONLY), CLWHY_NAMED(CL_MEM_USE_HOST_PTR),
                    CLWHY_NAMED(CL_MEM_ALLOC_HOST_PTR), CLWHY_NAMED(CL_MEM_COPY_HOST_PTR),
                    CLWHY_NAMED(CL_MEM_HOST_WRITE_ONLY), CLWHY_NAMED(CL_MEM_HOST_READ_ONLY),
                    CLWHY_NAMED(CL_MEM_HOST_NO_ACCESS), CLWHY_NAMED(CL_MEM_SVM_FINE_GRAIN_BUFFER),
                    CLWHY_NAMED(CL_MEM_SVM_ATOMICS), CLWHY_NAMED(CL_MEM_KERNEL_READ_AND_WRITE)});
}

std::string queue_flags_name(std::uint64_t flags) {
  return name_bits(flags, {CLWHY_NAMED(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                           CLWHY_NAMED(CL_QUEUE_PROFILING_ENABLE), CLWHY_NAMED(CL_QUEUE_ON_DEVICE),
                           CLWHY_NAMED(CL_QUEUE_ON_DEVICE_DEFAULT)});
}

std::string map_flags_name(std::uint64_t flags) {
  return name_bits(flags, {CLWHY_NAMED(CL_MAP_READ), CLWHY_NAMED(CL_MAP_WRITE),
                           CLWHY_NAMED(CL_MAP_WRITE_INVALIDATE_REGION)});
}

std::string device_type_name(std::uint64_t type) {
  if (type == CL_DEVICE_TYPE_ALL) return "CL_DEVICE_TYPE_ALL";
  return name_bits(type, {CLWHY_NAMED(CL_DEVICE_TYPE_DEFAULT), CLWHY_NAMED(CL_DEVICE_TYPE_CPU),
                          CLWHY_NAMED(CL_DEVICE_TYPE_GPU), CLWHY_NAMED(CL_DEVICE_TYPE_ACCELERATOR),
                          CLWHY_NAMED(CL_DEVICE_TYPE_CUSTOM)});
}

std::string_view device_kind(std::uint64_t type) {
  if (type & CL_DEVICE_TYPE_GPU) return "GPU";
  if (type & CL_DEVICE_TYPE_CPU) return "CPU";
  if (type & CL_DEVICE_TYPE_ACCELERATOR) return "accelerator";
  return "custom device";
}

std::string channel_order_name(std::uint32_t order) {
  return name_value(
      order, {CLWHY_NAMED(CL_R),         CLWHY_NAMED(CL_A),     CLWHY_NAMED(CL_RG),
              CLWHY_NAMED(CL_RA),        CLWHY_NAMED(CL_RGB),   CLWHY_NAMED(CL_RGBA),
              CLWHY_NAMED(CL_BGRA),      CLWHY_NAMED(CL_ARGB),  CLWHY_NAMED(CL_INTENSITY),
              CLWHY_NAMED(CL_LUMINANCE), CLWHY_NAMED(CL_Rx),    CLWHY_NAMED(CL_RGx),
              CLWHY_NAMED(CL_RGBx),      CLWHY_NAMED(CL_DEPTH), CLWHY_NAMED(CL_DEPTH_STENCIL),
              CLWHY_NAMED(CL_sRGB),      CLWHY_NAMED(CL_sRGBx), CLWHY_NAMED(CL_sRGBA),
              CLWHY_NAMED(CL_sBGRA),     CLWHY_NAMED(CL_ABGR)});
}

std::string channel_type_name(std::uint32_t type) {
  return name_value(
      type,
      {CLWHY_NAMED(CL_SNORM_INT8), CLWHY_NAMED(CL_SNORM_INT16), CLWHY_NAMED(CL_UNORM_INT8),
       CLWHY_NAMED(CL_UNORM_INT16), CLWHY_NAMED(CL_UNORM_SHORT_565),
       CLWHY_NAMED(CL_UNORM_SHORT_555), CLWHY_NAMED(CL_UNORM_INT_101010),
       CLWHY_NAMED(CL_SIGNED_INT8), CLWHY_NAMED(CL_SIGNED_INT16), CLWHY_NAMED(CL_SIGNED_INT32),
       CLWHY_NAMED(CL_UNSIGNED_INT8), CLWHY_NAMED(CL_UNSIGNED_INT16),
       CLWHY_NAMED(CL_UNSIGNED_INT32), CLWHY_NAMED(CL_HALF_FLOAT), CLWHY_NAMED(CL_FLOAT),
       CLWHY_NAMED(CL_UNORM_INT24), CLWHY_NAMED(CL_UNORM_INT_101010_2)});
}

std::string mem_object_type_name(std::uint32_t type) {
  return name_value(type,
                    {CLWHY_NAMED(CL_MEM_OBJECT_BUFFER), CLWHY_NAMED(CL_MEM_OBJECT_IMAGE2D),
                     CLWHY_NAMED(CL_MEM_OBJECT_IMAGE3D), CLWHY_NAMED(CL_MEM_OBJECT_IMAGE2D_ARRAY),
                     CLWHY_NAMED(CL_MEM_OBJECT_IMAGE1D), CLWHY_NAMED(CL_MEM_OBJECT_IMAGE1D_ARRAY),
                     CLWHY_NAMED(CL_MEM_OBJECT_IMAGE1D_BUFFER), CLWHY_NAMED(CL_MEM_OBJECT_PIPE)});
}

#undef CLWHY_NAMED

std::string image_format_name(std::uint32_t order, std::uint32_t type) {
  return channel_order_name(order) + " / " + channel_type_name(type);
}

std::size_t pixel_size(std::uint32_t order, std::uint32_t type) {
  if (order == CL_DEPTH_STENCIL) return type == CL_FLOAT ? 8 : 4;
  const std::size_t channels = channel_count(order);
  if (channels == 0) return 0;
  switch (type) {
    // Packed types hold every channel in one word.
    case CL_UNORM_SHORT_565:
    case CL_UNORM_SHORT_555: return 2;
    case CL_UNORM_INT_101010:
    case CL_UNORM_INT_101010_2:
    case CL_UNORM_INT24: return 4;
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8: return channels;
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT: return 2 * channels;
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT: return 4 * channels;
    default: return 0;
  }
}

}  // namespace clwhy::opencl
