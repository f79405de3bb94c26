#include "opencl/work_size.hpp"

#include <algorithm>
#include <cstdio>
#include <limits>

namespace clwhy::opencl {
namespace {

// Below this many work-items a group fills neither a CPU's vector lanes nor a GPU's warp.
constexpr std::uint64_t smallest_usable_group = 16;
// The same for dimension 0 alone, in a group that is large across rows.
constexpr std::uint64_t widest_narrow_group = 7;
// Below this many work-items a launch costs little more than its overhead, however it is cut.
constexpr std::uint64_t smallest_awkward_launch = 1024;
// No device comes near it; it bounds the search when the limits come from a damaged trace.
constexpr std::uint64_t largest_plausible_group = 65536;

Sizes suggest_local(const WorkSize& size, const Limits& limits) {
  const std::uint64_t target = std::min<std::uint64_t>(256, group_size_limit(limits));
  Sizes local{1, 1, 1};
  for (bool grew = true; grew;) {
    grew = false;
    for (unsigned d = 0; d < size.dimensions; ++d) {
      const std::uint64_t most = std::min(item_size_limit(limits, d), size.global[d]);
      if (local[d] * 2 > most || product(local, 3) * 2 > target) continue;
      local[d] *= 2;
      grew = true;
    }
  }
  return local;
}

}  // namespace

unsigned parse_version(const std::string& text) {
  const std::size_t digit = text.find_first_of("0123456789");
  unsigned major = 0;
  unsigned minor = 0;
  if (digit == std::string::npos) return 0;
  if (std::sscanf(text.c_str() + digit, "%2u.%1u", &major, &minor) != 2) return 0;
  return major * 100 + minor * 10;
}

bool allows_non_uniform_groups(const std::string& build_options, bool from_source) {
  if (build_options.find("-cl-uniform-work-group-size") != std::string::npos) return false;
  if (!from_source ||
      build_options.find("-cl-arm-non-uniform-work-group-size") != std::string::npos)
    return true;
  const std::size_t standard = build_options.rfind("-cl-std=");
  if (standard == std::string::npos) return false;
  return build_options.compare(standard, 12, "-cl-std=CLC+") == 0 ||
         parse_version(build_options.substr(standard, 13)) >= 200;
}

std::uint64_t group_size_limit(const Limits& limits) {
  const std::uint64_t device = limits.device.max_group_size;
  const std::uint64_t kernel = limits.kernel.max_group_size;
  if (device && kernel) return std::min(device, kernel);
  return device || kernel ? std::max(device, kernel) : 256;
}

std::uint64_t item_size_limit(const Limits& limits, unsigned dimension) {
  const std::uint64_t item = limits.device.max_item_sizes[dimension];
  return item ? std::min(item, group_size_limit(limits)) : group_size_limit(limits);
}

std::uint64_t largest_divisor(std::uint64_t value, std::uint64_t limit) {
  for (auto divisor = std::min({value, limit, largest_plausible_group}); divisor > 1; --divisor) {
    if (value % divisor == 0) return divisor;
  }
  return 1;
}

Sizes largest_dividing_local(const WorkSize& size, const Limits& limits) {
  const std::uint64_t room = group_size_limit(limits);
  const auto divisor = [&](unsigned d, std::uint64_t limit) -> std::uint64_t {
    if (d >= size.dimensions) return 1;
    return largest_divisor(size.global[d], std::min(limit, item_size_limit(limits, d)));
  };
  Sizes best{1, 1, 1};
  for (std::uint64_t x = divisor(0, room);; x = divisor(0, x - 1)) {
    for (std::uint64_t y = divisor(1, room / x);; y = divisor(1, y - 1)) {
      const Sizes local{x, y, divisor(2, room / x / y)};
      if (product(local, 3) > product(best, 3)) best = local;
      if (y == 1) break;
    }
    if (x == 1 || size.dimensions == 1 || product(best, 3) == room) return best;
  }
}

std::optional<AwkwardSize> awkward_size(const WorkSize& size, const Limits& limits) {
  const unsigned dimensions = size.dimensions;
  if (size.local || dimensions < 1 || dimensions > 3) return std::nullopt;
  if (limits.kernel.required_local[0] != 0) return std::nullopt;
  if (product(size.global, dimensions) < smallest_awkward_launch) return std::nullopt;

  AwkwardSize awkward;
  awkward.best_local = largest_dividing_local(size, limits);
  awkward.suggested_local = suggest_local(size, limits);
  const std::uint64_t best = product(awkward.best_local, 3);
  const bool only_tiny =
      best < smallest_usable_group && best * 2 <= product(awkward.suggested_local, 3);
  // Vector lanes and a warp's loads run along dimension 0, so a group must be wide there, or hold
  // whole rows. A tall one is as slow as a tiny one.
  const std::uint64_t width = largest_divisor(size.global[0], item_size_limit(limits, 0));
  const bool only_narrow = width <= widest_narrow_group && width < size.global[0] &&
                           width * 2 <= awkward.suggested_local[0];
  if (!only_tiny && !only_narrow) return std::nullopt;
  awkward.padded_global = {1, 1, 1};
  for (unsigned d = 0; d < dimensions; ++d) {
    awkward.padded_global[d] = round_up(size.global[d], awkward.suggested_local[d]);
  }
  awkward.problem = "global size " + to_string(size.global, dimensions) + " has no usable divisor";
  if (only_tiny) {
    awkward.problem += ": the largest work-group that divides it is " +
                       to_string(awkward.best_local, dimensions) + ", of the " +
                       std::to_string(group_size_limit(limits)) + " work-items allowed";
  } else {
    awkward.problem += " in dimension 0: a work-group can be only " + std::to_string(width) +
                       " wide, so its work-items cannot share vector lanes or loads";
  }
  awkward.remedy = "pad to " + to_string(awkward.padded_global, dimensions) + " with local size " +
                   to_string(awkward.suggested_local, dimensions) +
                   " and check bounds, or launch the remainder separately with an offset";
  return awkward;
}

std::uint64_t product(const Sizes& sizes, unsigned dimensions) {
  constexpr std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t total = 1;
  for (unsigned d = 0; d < std::min(dimensions, 3U); ++d) {
    total = sizes[d] != 0 && total > most / sizes[d] ? most : total * sizes[d];
  }
  return total;
}

std::string to_string(const Sizes& sizes, unsigned dimensions) {
  std::string text = std::to_string(sizes[0]);
  for (unsigned d = 1; d < std::min(dimensions, 3U); ++d) text += "x" + std::to_string(sizes[d]);
  return text;
}

std::string to_string(const WorkSize& size) {
  std::string text = "global size " + to_string(size.global, size.dimensions);
  text +=
      size.local ? ", local size " + to_string(*size.local, size.dimensions) : ", no local size";
  // With commas, since "0x8" would read as one hexadecimal number.
  std::string offset;
  bool any = false;
  for (unsigned d = 0; d < std::min(size.dimensions, 3U); ++d) {
    offset += (d ? ", " : "") + std::to_string(size.offset[d]);
    any = any || size.offset[d] != 0;
  }
  if (any) text += ", offset " + (size.dimensions > 1 ? "(" + offset + ")" : offset);
  return text;
}

}  // namespace clwhy::opencl
