#include "diagnose/rules/late/late.hpp"

namespace clwhy::diagnose {
namespace {

constexpr const Rule* late_rules[] = {&late::launch_compile, &late::first_touch,
                                      &late::awkward_work_size, &late::missing_flush,
                                      &late::device_idle};

void find_late_commands(const Graph& graph, std::vector<Finding>& findings) {
  Folder folder(graph.model);
  late::find_launch_compiles(graph, folder);
  late::find_first_touches(graph, folder);
  late::find_awkward_work_sizes(graph, folder);
  late::find_missing_flushes(graph, folder);
  folder.finish(findings);
  late::find_idle_devices(graph, findings);
}

}  // namespace

extern const Family late_family = {"A command was late or slow", late_rules, nullptr,
                                   find_late_commands};

}  // namespace clwhy::diagnose
