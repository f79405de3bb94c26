// Where a trace's work is run again.
#pragma once

#include <functional>

#include "experiment/engine/driver.hpp"
#include "model/model.hpp"

namespace clwhy::replay {

struct Target {
  std::string device, recorded_device;  // for choose_device()
  std::string folder;                   // in which the program ran
};
Target target_of(const model::Model& model, model::ObjectId recorded, std::string typed);

// For a child process. Moves to the recorded folder if it is here, where compilers find the files
// that kernels include.
Device enter_target(const Cl& cl, const Target& target);

// Asks the device something, in a child process. These throw text::BadInput.
std::string ask_device(const Target& target,
                       const std::function<std::string(const Cl&, const Device&)>& ask);
std::string name_of_device(const Target& target);

}  // namespace clwhy::replay
