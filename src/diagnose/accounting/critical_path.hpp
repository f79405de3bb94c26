// Accounts for a run's wall time.
#pragma once

#include "diagnose/accounting/labels.hpp"
#include "diagnose/accounting/links.hpp"

namespace clwhy::diagnose {

// Walks back from the end of the run, always to whatever held things up last.
Accounting follow_critical_path(const Graph& graph, const Links& links, const Labels& labels);

// One for each device that ran a command.
std::vector<DeviceUse> measure_device_use(const Graph& graph, const Labels& labels);

}  // namespace clwhy::diagnose
