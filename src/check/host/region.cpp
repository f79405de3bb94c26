#include "check/host/region.hpp"

#include <algorithm>

#include "os/watchpoint.hpp"

namespace clwhy::check::host {
namespace {

// `image` is null for a buffer. A pitch of zero stands for the tightest.
std::optional<Region> lay_out(const Call& call, Region region, cl_mem image) {
  region.extent[0] = call.get("size");
  if (const auto* extent = call.get<const size_t*>("region"))
    std::copy_n(extent, region.extent.size(), region.extent.begin());
  if (image)
    region.extent[0] *= ask<size_t, Api::clGetImageInfo>(call.driver, image, CL_IMAGE_ELEMENT_SIZE);
  if (!region.row_pitch) region.row_pitch = region.extent[0];
  // Drivers differ on which pitch parts the rows of an array of 1D images.
  if (image && region.slice_pitch && region.slice_pitch != region.row_pitch &&
      ask<cl_mem_object_type, Api::clGetMemObjectInfo>(call.driver, image, CL_MEM_TYPE) ==
          CL_MEM_OBJECT_IMAGE1D_ARRAY)
    return std::nullopt;
  if (!region.slice_pitch) region.slice_pitch = region.row_pitch * region.extent[1];
  return region.bytes() ? std::optional(region) : std::nullopt;
}

}  // namespace

std::optional<uint64_t> Region::hash() const {
  constexpr uint64_t piece_bytes = 64 << 10, odd_multiplier = 0x9e3779b97f4a7c15;
  std::string piece(std::min(extent[0], piece_bytes), '\0');
  uint64_t sum = 0;
  for (uint64_t row = 0; row < rows(); row++)
    for (uint64_t at = 0; at < extent[0]; at += piece_bytes) {
      const size_t size = std::min(extent[0] - at, piece_bytes);
      if (!os::copy_if_readable(piece.data(), row_start(row) + at, size)) return std::nullopt;
      sum = sum * odd_multiplier + std::hash<std::string_view>()({piece.data(), size});
    }
  return sum;
}

std::optional<Region> transferred_region(const Call& call, const std::string& side) {
  const auto* origin = call.get<const size_t*>(side + "_origin");
  const bool is_image = call.has("region") && !origin;
  auto region = lay_out(call,
                        {.begin = call.get(side),
                         .row_pitch = call.get(side + "_row_pitch"),
                         .slice_pitch = call.get(side + "_slice_pitch")},
                        is_image ? call.get<cl_mem>(side == "src" ? "dst" : "src") : nullptr);
  if (region && origin)
    region->begin += origin[0] + origin[1] * region->row_pitch + origin[2] * region->slice_pitch;
  return region;
}

std::optional<Region> mapped_region(const Call& call) {
  const auto pitch = [&](const char* name) {
    const auto* given = call.get<const size_t*>(name);
    return given ? *given : 0;
  };
  return lay_out(call,
                 {.begin = call.is_handle("src") ? call.result : call.get("src"),
                  .row_pitch = pitch("row_pitch"),
                  .slice_pitch = pitch("slice_pitch")},
                 call.has("region") ? call.get<cl_mem>("src") : nullptr);
}

}  // namespace clwhy::check::host
