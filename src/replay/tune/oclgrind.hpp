// Oclgrind, the OpenCL device simulator, in the place of a driver.
#pragma once

#include <string>

#include "replay/engine/driver.hpp"

namespace clwhy::replay::tune {

// The runtime library of the `oclgrind` on PATH. Throws text::BadInput.
std::string find_oclgrind();

// For a child process. Lifts Oclgrind's limits to what any real device allows.
Cl open_oclgrind(const std::string& library);

}  // namespace clwhy::replay::tune
