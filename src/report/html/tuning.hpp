// Reads what `clwhy tune --json` printed, for the page's roofline.
#pragma once

#include <string>

#include "model/model.hpp"
#include "report/json.hpp"

namespace clwhy::report {

// Gives the keys that the page shows, with their types checked. Throws text::BadInput.
Json read_tuning(const model::Model& model, const std::string& path);

}  // namespace clwhy::report
