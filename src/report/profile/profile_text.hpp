// A kernel's profile on a terminal.
#pragma once

#include "profile/profile.hpp"
#include "report/page.hpp"

namespace clwhy::report {

// Which launch it is, and then what else is known of it: a line each.
std::vector<std::string> profile_heading(const profile::Profile& profile);
std::string profile_verdict(const profile::Profile& profile);

void write_profile(Page& page, const model::Model& model, const profile::Profile& profile);

}  // namespace clwhy::report
