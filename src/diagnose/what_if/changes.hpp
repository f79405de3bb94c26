// Changes that several remedies have in common.
#pragma once

#include <algorithm>
#include <vector>

#include "diagnose/finding.hpp"
#include "model/model.hpp"

namespace clwhy::diagnose {

// Lets the thread that makes the call `to` get there from `from` without waiting for the device.
// Gives the time that it spent in those waits.
inline model::Duration stop_waits_between(const model::Model& model, model::CallId from,
                                          model::CallId to, std::vector<Occurrence>& changes) {
  const model::Wait* wait = std::partition_point(
      model.waits.begin(), model.waits.end(), [&](const auto& each) { return each.call < from; });
  model::Duration waited{};
  for (; wait != model.waits.end() && wait->call < to; wait++) {
    const model::Call& call = model.calls[wait->call];
    if (call.thread != model.calls[to].thread) continue;
    changes.push_back({wait->call, {}, {}, call.duration(), Change::call_stops_waiting});
    waited += call.duration();
  }
  return waited;
}

}  // namespace clwhy::diagnose
