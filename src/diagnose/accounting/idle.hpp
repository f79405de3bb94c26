// The times when a device had nothing to run.
#pragma once

#include <vector>

#include "diagnose/accounting/graph.hpp"

namespace clwhy::diagnose {

// Visits, in order of start, each command that gave a device work, as
// visit(device index, command, before): `before` is the command that ended last of the device's
// earlier ones, if any. The device was idle in between if that ended before this one's start.
template <class Visit>
void for_each_device_turn(const Graph& graph, Visit visit) {
  std::vector<model::CommandId> latest(graph.model.devices.size());
  for (size_t n = 0; n < graph.model.commands.size(); n++) {
    const model::CommandId id = graph.schedule.nth_to_start(n);
    if (!occupies_device(graph.model.commands[id].kind)) continue;
    const auto device = device_index(graph.model, id);
    if (!device) continue;
    model::CommandId& before = latest[*device];
    visit(*device, id, before);
    if (!before || graph.schedule[id].end >= graph.schedule[before].end) before = id;
  }
}

class Labels;

// What the thread that enqueued `next` did from `begin` until `next` started.
Gap describe_gap(const Graph& graph, const Labels& labels, model::Time begin,
                 model::CommandId next);

}  // namespace clwhy::diagnose
