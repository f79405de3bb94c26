// Reads what `clwhy tune --json` printed, for the page's roofline.
#pragma once

#include <string>

#include "model/model.hpp"
#include "report/html/viewer_types.hpp"
#include "report/no_source.hpp"

namespace clwhy::report {

// Gives the keys that the page shows, with their types checked. Throws text::BadInput.
viewer::Tuning read_tuning(const model::Model& model, const std::string& path, Source source);

// From what roofline_json() gives.
viewer::Roofline checked_roofline(const Json& roofline);

}  // namespace clwhy::report
