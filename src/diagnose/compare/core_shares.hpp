// How much of the processor each launch on a CPU device really had.
//
// Such a launch takes twice as long when two of the driver's workers land on one core, which may
// last for a whole run, on an idle machine too. The process's CPU time during slow calls tells.
#pragma once

#include <vector>

#include "diagnose/accounting/schedule.hpp"
#include "model/model.hpp"

namespace clwhy::diagnose {

// The cores that a launch can keep busy; 0 for another command, or on another kind of device.
unsigned usable_cores(const model::Model& model, model::ShapeId shape);

// By command: the share of its usable cores that a launch ran on, or 0 where nothing tells.
std::vector<float> core_shares(const model::Model& model, const Schedule& schedule);

}  // namespace clwhy::diagnose
