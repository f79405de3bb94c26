// The rules for patterns of calls that do needless work.
#pragma once

#include "diagnose/accounting/graph.hpp"
#include "diagnose/rule.hpp"
#include "diagnose/rules/list.hpp"

namespace clwhy::diagnose::waste {

using namespace model;
using namespace std::chrono_literals;

// Each appends to `findings`.
using Search = void(const Graph& graph, std::vector<Finding>& findings);
CLWHY_DECLARE_RULES(CLWHY_WASTE_RULES)

// A read, write or copy whose fixed cost outweighs its bytes.
bool is_small_transfer(const Model& model, CommandId id);

// The time that a command takes from the host or from its queue, whichever is more, without any
// wait for earlier work.
Duration time_taken(const Graph& graph, CommandId id);

}  // namespace clwhy::diagnose::waste
