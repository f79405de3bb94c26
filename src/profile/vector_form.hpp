// The kernel with several neighbouring work-items in one, as `clwhy tune` would rewrite it.
#pragma once

#include <optional>

#include "profile/device.hpp"

namespace clwhy::profile {

struct VectorForm {
  experiment::BuildInput unit;
  opencl::WorkSize size;
  std::vector<uint32_t> further_arguments;
  std::vector<std::string> steps;  // "compute 16 work-items as one vector"
};

// Empty unless the helper can prove that it computes the same.
std::optional<VectorForm> vector_form_of(const Subject& subject);

}  // namespace clwhy::profile
