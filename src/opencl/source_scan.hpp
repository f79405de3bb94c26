// What a kernel's source reveals about how it may be launched.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace clwhy::opencl {

/// What a kernel, or any function that it calls, refers to. The defaults are the safe assumptions
/// for a kernel whose source is missing or cannot be followed.
struct KernelTraits {
  /// For certain, and as the build options define it. Only then may the work size be reduced.
  bool uses_block_len = false;
  bool uses_global_size = true;  ///< Or the global offset, or the linear id that derives from both.
  bool uses_group_ids = true;    ///< Or the number of groups.
  bool uses_local_ids = true;    ///< Or the local size.
  bool uses_barriers = true;     ///< Or local memory, or any work-group or sub-group function.
  bool uses_printf = false;      ///< As far as the source could be followed.

  /// Its results may depend on the local size.
  bool sees_groups() const { return uses_group_ids || uses_local_ids || uses_barriers; }
  /// It cannot tell a main launch plus tails from a single launch.
  bool splittable() const { return !uses_global_size && !sees_groups(); }
};

struct Parameter {
  enum class Kind { unknown, value, buffer, local, image, sampler };

  Kind kind = Kind::unknown;
  std::string name;
  std::string type;  ///< Without qualifiers or `*`: "uint" for `const unsigned int*`. May be empty.
  bool read_only = false;
  bool only_loaded = false;  ///< The kernel uses it, and only as `name[...]` on the reading side.
};

/// The kind of a parameter that is no pointer. A typedef's is unknown: it may hide one.
Parameter::Kind kind_of_type(std::string_view type);

/// Parses "const __global float* x, int n". A pointer without an address space is a buffer.
std::vector<Parameter> parse_parameters(std::string_view list);

struct ScannedKernel {
  KernelTraits traits;
  std::vector<Parameter> parameters;  ///< Empty also when they depend on the device.
};

struct SourceScan {
  std::map<std::string, ScannedKernel> kernels;
  bool self_contained = true;      ///< It includes no file, and all of it was followed.
  bool defines_block_len = false;  ///< With a #define of its own, which no -D option overrides.

  /// The safe assumptions, for a kernel that was not found.
  ScannedKernel kernel(const std::string& name) const;
};

/// Follows macros, conditions and calls; comments, strings and disabled code do not count.
SourceScan scan_source(std::string_view source, std::string_view build_options = {});

}  // namespace clwhy::opencl
