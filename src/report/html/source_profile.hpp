// A kernel's profile, for the page.
#pragma once

#include "profile/profile.hpp"
#include "report/html/viewer_types.hpp"

namespace clwhy::report {

viewer::SourceProfile page_source_profile(const profile::Profile& profile);

}  // namespace clwhy::report
