// The kernel source around a finding's line.
#pragma once

#include "diagnose/finding.hpp"
#include "model/model.hpp"
#include "report/html/viewer_types.hpp"

namespace clwhy::report {

// Null for a finding with no such line. Only the line itself, if the trace lacks the source.
viewer::Nullable<viewer::Excerpt> page_excerpt(const model::Model& model,
                                               const diagnose::Finding& finding);

}  // namespace clwhy::report
