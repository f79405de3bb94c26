// Makes a kernel from the code for one element.
#pragma once

#include "launch/kernel_state.hpp"

namespace clwhy::detail {

/// How a reduction makes one value of its elements' values.
struct Fold {
  std::string type;  ///< In OpenCL C.
  std::size_t bytes;
  std::string combine;  ///< Statements that return the combination of `a` and `b`.
  std::string identity;
};

/// What the user wrote.
struct Blueprint {
  std::string name;
  std::string_view parameters;
  std::string_view body;
  std::string_view preamble;
  std::string_view options;
  std::optional<Fold> fold;  ///< With one, the body returns the element's value.
};

std::shared_ptr<KernelState> generate_kernel(std::shared_ptr<ContextState> context,
                                             const Blueprint& blueprint);

/// The neighbouring elements that one work-item takes at a time, unless a pin says otherwise.
/// llvmpipe runs neighbouring work-items in a vector's lanes.
inline std::size_t usual_width(const DeviceFacts& device) {
  return device.llvmpipe ? 1 : device.cpu ? 16 : 4;
}

/// The most work-items in a group of a reduction whose values have that many bytes.
std::size_t fold_group_limit(const DeviceFacts& device, std::size_t bytes);

}  // namespace clwhy::detail
