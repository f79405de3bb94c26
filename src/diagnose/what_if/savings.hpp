// What each remedy would gain, and so which findings come first.
#pragma once

#include <vector>

#include "diagnose/accounting/links.hpp"

namespace clwhy::diagnose {

// Starts the gain of a finding whose re-run is good enough to rank it, and not to be given.
inline constexpr std::string_view not_predicted = "not predicted, since ";

// Sets `saving` of each finding whose occurrences name a change.
void predict_savings(const Graph& graph, const Links& links, const Accounting& accounting,
                     std::vector<Finding>& findings);

void word_gain(const Accounting& accounting, Finding& finding);  // if one is due

// Marks the findings that are too small to matter, and sorts them all.
void rank_findings(const Accounting& accounting, std::vector<Finding>& findings);
// Errors first and minor findings last; otherwise by saving, then by cost.
bool ranks_before(const Finding& a, const Finding& b);

}  // namespace clwhy::diagnose
