// Without its persistence daemon, NVIDIA's driver shuts a GPU down when its last user ends, and the
// next one waits seconds for it to start. Our experiments are many short processes in a row.
#pragma once

#include <thread>

#include "experiment/launch/subject.hpp"

namespace clwhy::experiment {

// Keeps such a driver loaded in an idle child, until the result is destroyed. The child makes no
// context, so it takes neither memory nor a GPU that admits only one.
std::jthread keep_driver_awake(const Subject& subject, const Target& target);

}  // namespace clwhy::experiment
