// A roofline, as `tune --json` and `profile --json` give it.
#pragma once

#include "profile/roofline.hpp"
#include "report/json.hpp"

namespace clwhy::report {

Json roofline_json(const std::optional<profile::Roofline>& placed);

}  // namespace clwhy::report
