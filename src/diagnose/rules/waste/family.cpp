#include <algorithm>

#include "diagnose/rules/waste/waste.hpp"

namespace clwhy::diagnose {
namespace {

constexpr const Rule* waste_rules[] = {&waste::sync_per_launch, &waste::buffer_churn,
                                       &waste::repeated_build, &waste::small_transfers,
                                       &waste::redundant_transfer};

void find_waste(const Graph& graph, std::vector<Finding>& findings) {
  const auto known = static_cast<ptrdiff_t>(findings.size());
  waste::find_syncs_per_launch(graph, findings);
  waste::find_buffer_churn(graph, findings);
  waste::find_repeated_builds(graph, findings);
  waste::find_small_transfers(graph, findings);
  waste::find_redundant_transfers(graph, findings);
  // Every program wastes a little.
  const auto trifles =
      std::remove_if(findings.begin() + known, findings.end(),
                     [](const Finding& each) { return each.cost < std::chrono::milliseconds(1); });
  findings.erase(trifles, findings.end());
}

}  // namespace

model::Duration waste::time_taken(const Graph& graph, CommandId id) {
  const Call& call = graph.model.call_of(id);
  const Time ready = graph.readiness(id).time;
  const Time from = ready < call.end ? std::max(ready, call.begin) : call.begin;
  return std::max(call.end - from, graph.schedule[id].end - ready);
}

extern const Family waste_family = {"A wasteful pattern", waste_rules, nullptr, find_waste};

}  // namespace clwhy::diagnose
