// One function for each way in which the sizes of a launch can be wrong.

#include <algorithm>
#include <limits>

#include "opencl/cl.hpp"
#include "opencl/work_size.hpp"

namespace clwhy::opencl {
namespace {

using Verdict = std::optional<BrokenRule>;

std::string decimal(std::uint64_t value) { return std::to_string(value); }
std::string in_dimension(unsigned d) { return " in dimension " + decimal(d); }

bool needs_uniform_groups(const Limits& limits) {
  return !limits.device.non_uniform_groups || !limits.kernel.non_uniform_groups;
}

std::uint64_t device_size_max(const Limits& limits) {
  const unsigned bits = limits.device.address_bits;
  if (bits == 0 || bits >= 64) return std::numeric_limits<std::uint64_t>::max();
  return (std::uint64_t{1} << bits) - 1;
}

// The local size closest to the given one that is within every limit and divides the global size.
Sizes nearest_legal_local(const WorkSize& size, const Sizes& given, const Limits& limits) {
  Sizes local{1, 1, 1};
  const auto fit = [&](unsigned d, std::uint64_t limit) {
    local[d] = largest_divisor(size.global[d], std::min(limit, item_size_limit(limits, d)));
  };
  for (unsigned d = 0; d < size.dimensions; ++d) fit(d, given[d]);
  while (product(local, 3) > group_size_limit(limits)) {
    // The last of the longest sides, because dimension 0 is the one along memory.
    const auto d =
        static_cast<unsigned>(local.rend() - std::max_element(local.rbegin(), local.rend()) - 1);
    fit(d, local[d] - 1);
  }
  return local;
}

std::string use_nearest_local(const WorkSize& size, const Sizes& given, const Limits& limits) {
  const bool required = limits.kernel.required_local[0] != 0;
  const Sizes local =
      required ? limits.kernel.required_local : nearest_legal_local(size, given, limits);
  return "use " + to_string(local, size.dimensions);
}

Verdict check_dimensions(const WorkSize& size, const Limits& limits) {
  const unsigned most = limits.device.max_dimensions ? limits.device.max_dimensions : 3;
  if (size.dimensions >= 1 && size.dimensions <= most) return std::nullopt;
  return BrokenRule{WorkRule::dimensions, CL_INVALID_WORK_DIMENSION,
                    "the launch has " + decimal(size.dimensions) + " dimensions",
                    "use 1 to " + decimal(most)};
}

Verdict check_zero_global(const WorkSize& size, const Limits& limits) {
  if (limits.device.version >= 210) return std::nullopt;
  for (unsigned d = 0; d < size.dimensions; ++d) {
    if (size.global[d] != 0) continue;
    return BrokenRule{WorkRule::zero_global, CL_INVALID_GLOBAL_WORK_SIZE,
                      "global size is 0" + in_dimension(d) + ", which this driver does not allow",
                      "skip the launch when there is no work"};
  }
  return std::nullopt;
}

Verdict check_global_range(const WorkSize& size, const Limits& limits) {
  const std::uint64_t most = device_size_max(limits);
  for (unsigned d = 0; d < size.dimensions; ++d) {
    if (size.global[d] <= most) continue;
    return BrokenRule{WorkRule::global_too_large, CL_INVALID_GLOBAL_WORK_SIZE,
                      "global size " + decimal(size.global[d]) + in_dimension(d) +
                          " does not fit the device's " + decimal(limits.device.address_bits) +
                          "-bit size_t",
                      "use at most " + decimal(most) + ", and let each work-item do more"};
  }
  return std::nullopt;
}

Verdict check_offset(const WorkSize& size, const Limits& limits) {
  const std::uint64_t most = device_size_max(limits);
  for (unsigned d = 0; d < size.dimensions; ++d) {
    if (size.offset[d] == 0) continue;
    const std::string offset = "offset " + decimal(size.offset[d]);
    if (limits.device.version == 100) {
      return BrokenRule{WorkRule::offset_too_large, CL_INVALID_GLOBAL_OFFSET,
                        offset + in_dimension(d) + " needs OpenCL 1.1",
                        "pass NULL, and give the kernel its offset as an argument"};
    }
    if (size.global[d] > most || size.offset[d] <= most - size.global[d]) continue;
    return BrokenRule{WorkRule::offset_too_large, CL_INVALID_GLOBAL_OFFSET,
                      offset + " plus global size " + decimal(size.global[d]) + in_dimension(d) +
                          " does not fit the device's size_t",
                      "use an offset of at most " + decimal(most - size.global[d])};
  }
  return std::nullopt;
}

Verdict check_zero_local(const WorkSize& size, const Limits& limits) {
  if (!size.local) return std::nullopt;
  for (unsigned d = 0; d < size.dimensions; ++d) {
    if ((*size.local)[d] != 0) continue;
    return BrokenRule{WorkRule::zero_local, CL_INVALID_WORK_GROUP_SIZE,
                      "local size is 0" + in_dimension(d),
                      use_nearest_local(size, {256, 256, 256}, limits) +
                          ", or pass no local size and let the driver choose"};
  }
  return std::nullopt;
}

Verdict check_required_local(const WorkSize& size, const Limits& limits) {
  const Sizes& required = limits.kernel.required_local;
  if (required[0] == 0) return std::nullopt;
  Sizes local{1, 1, 1};
  unsigned shown = size.dimensions;
  for (unsigned d = 0; d < 3; ++d) {
    if (size.local && d < size.dimensions) local[d] = (*size.local)[d];
    if (required[d] > 1) shown = std::max(shown, d + 1);
  }
  if (size.local && local == required) return std::nullopt;
  const std::string given = size.local
                                ? "local size " + to_string(local, size.dimensions) + " is given"
                                : "no local size is given";
  return BrokenRule{WorkRule::required_local, CL_INVALID_WORK_GROUP_SIZE,
                    given + ", but the kernel declares reqd_work_group_size(" +
                        decimal(required[0]) + ", " + decimal(required[1]) + ", " +
                        decimal(required[2]) + ")",
                    "use " + to_string(required, shown)};
}

Verdict check_item_size(const WorkSize& size, const Limits& limits) {
  if (!size.local) return std::nullopt;
  for (unsigned d = 0; d < size.dimensions; ++d) {
    const std::uint64_t most = limits.device.max_item_sizes[d];
    if (most == 0 || (*size.local)[d] <= most) continue;
    return BrokenRule{WorkRule::item_size, CL_INVALID_WORK_ITEM_SIZE,
                      "local size " + decimal((*size.local)[d]) + in_dimension(d) +
                          " is more than the device's limit of " + decimal(most) +
                          " (CL_DEVICE_MAX_WORK_ITEM_SIZES)",
                      use_nearest_local(size, *size.local, limits)};
  }
  return std::nullopt;
}

Verdict check_group_size(const WorkSize& size, const Limits& limits) {
  const std::uint64_t device = limits.device.max_group_size;
  if (!size.local || (device == 0 && limits.kernel.max_group_size == 0)) return std::nullopt;
  const std::uint64_t items = product(*size.local, size.dimensions);
  const std::uint64_t most = group_size_limit(limits);
  if (items <= most) return std::nullopt;
  std::string problem = "local size " + to_string(*size.local, size.dimensions);
  if (size.dimensions > 1) problem += " (" + decimal(items) + " work-items)";
  if (most == device) {
    problem +=
        " is more than the device's limit of " + decimal(most) + " (CL_DEVICE_MAX_WORK_GROUP_SIZE)";
  } else {
    problem +=
        " is more than this kernel's limit of " + decimal(most) + " (CL_KERNEL_WORK_GROUP_SIZE)";
    if (items <= device) problem += ", though the device allows " + decimal(device);
  }
  return BrokenRule{WorkRule::group_size, CL_INVALID_WORK_GROUP_SIZE, problem,
                    use_nearest_local(size, *size.local, limits)};
}

Verdict check_multiple(const WorkSize& size, const Limits& limits) {
  if (!size.local || !needs_uniform_groups(limits)) return std::nullopt;
  const Sizes& local = *size.local;
  if (product(local, size.dimensions) == 0) return std::nullopt;
  Sizes padded{1, 1, 1};
  for (unsigned d = 0; d < size.dimensions; ++d) padded[d] = round_up(size.global[d], local[d]);
  for (unsigned d = 0; d < size.dimensions; ++d) {
    if (padded[d] == size.global[d]) continue;
    std::string remedy = "pad to " + to_string(padded, size.dimensions) + " and check bounds";
    // A divisor far below what was asked for would be legal, but slow.
    const Sizes nearest = nearest_legal_local(size, local, limits);
    const std::uint64_t wanted = std::min<std::uint64_t>(product(local, size.dimensions), 64);
    if (limits.kernel.required_local[0] == 0 && product(nearest, 3) * 8 > wanted) {
      remedy.insert(0, "use " + to_string(nearest, size.dimensions) + ", or ");
    }
    return BrokenRule{WorkRule::not_a_multiple, CL_INVALID_WORK_GROUP_SIZE,
                      "global size " + decimal(size.global[d]) +
                          " is not a multiple of local size " + decimal(local[d]) + in_dimension(d),
                      remedy};
  }
  return std::nullopt;
}

Verdict check_local_memory(const WorkSize&, const Limits& limits) {
  const std::uint64_t needed = limits.kernel.local_memory;
  const std::uint64_t most = limits.device.local_memory;
  if (most == 0 || needed <= most) return std::nullopt;
  return BrokenRule{
      WorkRule::local_memory, CL_OUT_OF_RESOURCES,
      "the kernel needs " + decimal(needed) + " bytes of local memory, and the device has " +
          decimal(most),
      "shrink its __local arrays and arguments by " + decimal(needed - most) + " bytes"};
}

}  // namespace

std::optional<BrokenRule> broken_rule(const WorkSize& size, const Limits& limits,
                                      std::int32_t code) {
  if (Verdict verdict = check_dimensions(size, limits)) return verdict;
  if (size.dimensions > 3) return std::nullopt;

  // Some drivers that claim 2.1 or later still refuse an empty launch.
  Limits effective = limits;
  if (code == CL_INVALID_GLOBAL_WORK_SIZE)
    effective.device.version = std::min(limits.device.version, 200U);

  Verdict first;
  for (const auto check :
       {check_zero_global, check_global_range, check_offset, check_zero_local, check_required_local,
        check_item_size, check_group_size, check_multiple, check_local_memory}) {
    Verdict verdict = check(size, effective);
    if (!verdict) continue;
    if (code == 0 || verdict->code == code) return verdict;
    if (!first) first = std::move(verdict);
  }
  return first;
}

}  // namespace clwhy::opencl
