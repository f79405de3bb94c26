// The environment that loads the recorder into a program.
#pragma once

#include <string>

#include "os/child.hpp"
#include "record/drain/pool.hpp"

namespace clwhy::collect {

// The recorder that belongs to this executable, or that CLWHY_RECORDER names. Throws without one.
std::string locate_recorder(const std::string& name);
// The same, by this system's name for it, and by a path that the environment can hold.
std::string find_recorder();

// Adds the recorder to the user's preloads and layers.
os::EnvironmentChanges recording_environment(const std::string& recorder, const drain::Pool& pool);

}  // namespace clwhy::collect
