// Findings as a SARIF 2.1.0 log, for code scanning and editors.
#pragma once

#include <string>

namespace clwhy::report {

// `report` is the text of the JSON report, of one trace or of several. Paths below `root` are given
// from there, and their files are read for the lines' text.
std::string sarif_text(const std::string& report, const std::string& root,
                       const std::string& tool_version);

}  // namespace clwhy::report
