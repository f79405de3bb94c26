#pragma once

#include <clwhy/kernel.hpp>
#include <cstddef>
#include <string>
#include <vector>

namespace clwhy {

/// The block length of CpuAdjust::on, unless a program is built with `-D OPENCL_BLOCKLEN=n`
/// or `-D BLOCK_LEN=n`. The latter also holds in every launch that declares nothing.
inline constexpr std::size_t OPENCL_BLOCKLEN = 128;

class Program : public detail::Shared<detail::ProgramState> {
 public:
  /// Retains `program`, which must be built: the caller keeps its own reference.
  static Program wrap(const Context& context, cl_program program);
  /// The build as it was asked for, with BLOCK_LEN 1 if the source needs that defined.
  cl_program get() const noexcept;
  /// Gives the caller a reference to release, and empties this object.
  [[nodiscard]] cl_program release();

  /// A new kernel, with no arguments set.
  Kernel kernel(const std::string& name) const;
  std::vector<std::string> kernel_names() const;

  /// What CpuAdjust::on divides by, on a CPU.
  std::size_t block_length() const;
  /// The compiler's warnings.
  const std::string& log() const;
  /// Whether it was loaded from the cache on disk.
  bool from_cache() const;
};

}  // namespace clwhy
