// The --html branch of `clwhy report`.
#pragma once

#include <vector>

#include "cli/command.hpp"
#include "diagnose/finding.hpp"
#include "report/ranks.hpp"

namespace clwhy::cli {

// Throws if an option of the page is given without --html.
bool wants_html(const Arguments& arguments);
// Gives the findings of the run that it drew, for --fail-on.
std::vector<diagnose::Finding> write_html_report(const Arguments& arguments,
                                                 const report::JobReport* job = nullptr);

}  // namespace clwhy::cli
