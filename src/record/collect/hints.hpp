// Sentences on why a program found no device, or why none of its calls were seen.
#pragma once

#include <string>

#include "record/collect/inventory.hpp"

namespace clwhy::collect {

// Each is empty if it finds nothing wrong.
std::string obstacle_to_recording(const std::string& program_file, bool foreign_clock);
std::string obstacle_to_opencl(const Inventory& inventory);

// For a run in which nothing stood in the recorder's way, yet no device was used.
std::string hint_for_idle_run(const Inventory& inventory, bool made_calls);

}  // namespace clwhy::collect
