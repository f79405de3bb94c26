// The specification's rules for the sizes of a launch, as plain data and pure functions.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace clwhy::opencl {

/// 64 bits wide whatever the host, since a trace may come from another machine.
using Sizes = std::array<std::uint64_t, 3>;

/// The sizes passed to clEnqueueNDRangeKernel. Entries past `dimensions` are ignored.
struct WorkSize {
  unsigned dimensions = 1;
  Sizes global{1, 1, 1};       ///< A null pointer is all zeros.
  std::optional<Sizes> local;  ///< Empty for a null pointer.
  Sizes offset{};
};

/// A limit of 0 is unknown, and is not checked.
struct DeviceLimits {
  unsigned version = 0;              ///< As `parse_version` gives it.
  unsigned max_dimensions = 3;       ///< CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS
  unsigned address_bits = 0;         ///< CL_DEVICE_ADDRESS_BITS
  std::uint64_t max_group_size = 0;  ///< CL_DEVICE_MAX_WORK_GROUP_SIZE
  Sizes max_item_sizes{};            ///< CL_DEVICE_MAX_WORK_ITEM_SIZES
  std::uint64_t local_memory = 0;    ///< CL_DEVICE_LOCAL_MEM_SIZE
  bool non_uniform_groups = false;   ///< Every 2.x device; in 3.0, by a query.
};

/// A limit of 0 is unknown, and is not checked.
struct KernelLimits {
  std::uint64_t max_group_size = 0;      ///< CL_KERNEL_WORK_GROUP_SIZE
  Sizes required_local{};                ///< CL_KERNEL_COMPILE_WORK_GROUP_SIZE
  std::uint64_t preferred_multiple = 0;  ///< CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE
  std::uint64_t local_memory = 0;        ///< CL_KERNEL_LOCAL_MEM_SIZE, with the arguments set
  bool non_uniform_groups = false;       ///< See `allows_non_uniform_groups`.
};

struct Limits {
  DeviceLimits device;
  KernelLimits kernel;
};

enum class WorkRule {
  dimensions,
  zero_global,
  global_too_large,
  offset_too_large,
  zero_local,
  required_local,
  item_size,
  group_size,
  not_a_multiple,
  local_memory,
};

struct BrokenRule {
  WorkRule rule;
  std::int32_t code;    ///< The error that the specification asks for.
  std::string problem;  ///< "global size 1000 is not a multiple of local size 256 in dimension 0"
  std::string remedy;   ///< "use 250, or pad to 1024 and check bounds"

  std::string text() const { return problem + "; " + remedy; }
};

/// The rule that a launch breaks, if any. Of several, it is the one that `code` stands for, since
/// drivers check in different orders; failing that, the most basic.
std::optional<BrokenRule> broken_rule(const WorkSize& size, const Limits& limits,
                                      std::int32_t code = 0);

/// A launch that leaves the local size to the driver, which can only pick a tiny or narrow one.
struct AwkwardSize {
  Sizes best_local;       ///< The largest work-group that divides the global size.
  Sizes suggested_local;  ///< A good one,
  Sizes padded_global;    ///< and the global size rounded up to it.
  std::string problem;    ///< "global size 1000003 has no usable divisor: ..."
  std::string remedy;
};

/// Empty if a local size is given, a usable one exists, or the launch is too small to care.
std::optional<AwkwardSize> awkward_size(const WorkSize& size, const Limits& limits);

/// 120 for "OpenCL 1.2 vendor" or "OpenCL C 1.2"; 0 if the text has no version.
unsigned parse_version(const std::string& text);

/// Whether a program built with these options may have a smaller last work-group. One made from a
/// binary or IL needs no -cl-std option for that.
bool allows_non_uniform_groups(const std::string& build_options, bool from_source = true);

/// The most work-items in a group, for the kernel on the device; 256 if neither limit is known.
std::uint64_t group_size_limit(const Limits& limits);

/// The same for one dimension of a group.
std::uint64_t item_size_limit(const Limits& limits, unsigned dimension);

/// The largest divisor of `value` that is at most `limit`, and at least 1.
std::uint64_t largest_divisor(std::uint64_t value, std::uint64_t limit);

/// The largest legal work-group that divides the global size.
Sizes largest_dividing_local(const WorkSize& size, const Limits& limits);

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t divisor) {
  return value / divisor + (value % divisor != 0);
}

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

/// The product of the first `dimensions` entries; it saturates rather than wraps.
std::uint64_t product(const Sizes& sizes, unsigned dimensions);

/// "1000", "1920x1080".
std::string to_string(const Sizes& sizes, unsigned dimensions);

/// "global size 1920x1080, local size 16x16, offset (0, 8)". An offset of zeros is left out.
std::string to_string(const WorkSize& size);

}  // namespace clwhy::opencl
