// The rules for commands that started late or ran slowly.
#pragma once

#include "diagnose/accounting/graph.hpp"
#include "diagnose/rule.hpp"

namespace clwhy::diagnose::late {

using namespace model;
using namespace std::chrono_literals;

extern const Rule launch_compile, first_touch, awkward_work_size, missing_flush, device_idle;

void find_launch_compiles(const Graph& graph, Folder& folder);
void find_first_touches(const Graph& graph, Folder& folder);
void find_awkward_work_sizes(const Graph& graph, Folder& folder);
void find_missing_flushes(const Graph& graph, Folder& folder);
// Needs the others' findings, to know what else a gap went on.
void find_idle_devices(const Graph& graph, std::vector<Finding>& findings);

}  // namespace clwhy::diagnose::late
