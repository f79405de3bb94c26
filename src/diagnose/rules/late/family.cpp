#include "diagnose/rules/late/late.hpp"

namespace clwhy::diagnose {
namespace late {
namespace {

CLWHY_GATHER_RULES(CLWHY_LATE_RULES)

void find_late_commands(const Graph& graph, std::vector<Finding>& findings) {
  for (Search* search : searches) search(graph, findings);
}

}  // namespace
}  // namespace late

extern const Family late_family = {"A command was late or slow", late::rules, nullptr,
                                   late::find_late_commands};

}  // namespace clwhy::diagnose
