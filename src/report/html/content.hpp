// All that the page says outside its timeline, as JSON: viewer/src/data/content.ts has its types.
#pragma once

#include <string>

#include "diagnose/diagnosis.hpp"
#include "report/html/html.hpp"

namespace clwhy::report {

// Throws text::BadInput for a tuning file that cannot be used.
std::string page_content(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                         const Detail& detail, const HtmlOptions& options);

}  // namespace clwhy::report
