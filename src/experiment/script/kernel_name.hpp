#pragma once

#include <string>
#include <string_view>

#include "model/model.hpp"

namespace clwhy::experiment {

// The kernel that the user means, in any letter case. Throws text::BadInput, which names others.
std::string kernel_meant(const model::Model& model, std::string_view typed);

}  // namespace clwhy::experiment
