// The keys of `clwhy profile --json` are public interface: add to them, never change one.
#pragma once

#include <span>

#include "profile/profile.hpp"

namespace clwhy::report {

std::string profile_json_text(const model::Model& model,
                              std::span<const profile::Profile> profiles);

}  // namespace clwhy::report
