#include <algorithm>

#include "diagnose/rules/waste/waste.hpp"

namespace clwhy::diagnose {
namespace waste {
namespace {

CLWHY_GATHER_RULES(CLWHY_WASTE_RULES)

// Every program wastes a little.
constexpr Duration min_waste = 1ms;

void find_waste(const Graph& graph, std::vector<Finding>& findings) {
  for (Search* search : searches) search(graph, findings);
  std::erase_if(findings, [&](Finding& each) {
    return rule_of(each).waste && falls_short(graph.model, each, min_waste);
  });
}

}  // namespace
}  // namespace waste

model::Duration waste::time_taken(const Graph& graph, CommandId id) {
  const Call& call = graph.model.call_of(id);
  const Time ready = graph.readiness(id).time;
  const Time from = ready < call.end ? std::max(ready, call.begin) : call.begin;
  return std::max(call.end - from, graph.schedule[id].end - ready);
}

extern const Family waste_family = {"A wasteful pattern", waste::rules, nullptr, waste::find_waste};

}  // namespace clwhy::diagnose
