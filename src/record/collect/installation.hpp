// How each system installs OpenCL, and what to say when that has gone wrong. Its folder has the
// answers.
#pragma once

#include <string>
#include <vector>

#include "record/collect/inventory.hpp"

namespace clwhy::collect {

std::vector<Driver> registered_drivers();

// Whole sentences.
struct Advice {
  std::string no_loader, no_driver, no_device;
  std::string drivers_passed_over;  // each works alone
  std::string no_calls;             // OpenCL works, yet the recorder saw nothing
};
Advice installation_advice(const std::string& loader);

}  // namespace clwhy::collect
