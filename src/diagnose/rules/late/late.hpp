// The rules for commands that started late or ran slowly.
#pragma once

#include "diagnose/accounting/graph.hpp"
#include "diagnose/rule.hpp"
#include "diagnose/rules/list.hpp"

namespace clwhy::diagnose::late {

using namespace model;
using namespace std::chrono_literals;

// Each appends to `findings`.
using Search = void(const Graph& graph, std::vector<Finding>& findings);
CLWHY_DECLARE_RULES(CLWHY_LATE_RULES)

}  // namespace clwhy::diagnose::late
