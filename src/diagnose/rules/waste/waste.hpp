// The rules for patterns of calls that do needless work.
#pragma once

#include "diagnose/accounting/graph.hpp"
#include "diagnose/rule.hpp"

namespace clwhy::diagnose::waste {

using namespace model;
using namespace std::chrono_literals;

extern const Rule sync_per_launch, buffer_churn, repeated_build, small_transfers,
    redundant_transfer;

void find_syncs_per_launch(const Graph& graph, std::vector<Finding>& findings);
void find_buffer_churn(const Graph& graph, std::vector<Finding>& findings);
void find_repeated_builds(const Graph& graph, std::vector<Finding>& findings);
void find_small_transfers(const Graph& graph, std::vector<Finding>& findings);
void find_redundant_transfers(const Graph& graph, std::vector<Finding>& findings);

// A read, write or copy whose fixed cost outweighs its bytes.
bool is_small_transfer(const Model& model, CommandId id);

// The time that a command takes from the host or from its queue, whichever is more, without any
// wait for earlier work.
Duration time_taken(const Graph& graph, CommandId id);

}  // namespace clwhy::diagnose::waste
