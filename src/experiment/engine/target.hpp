// Where a trace's work is run again.
#pragma once

#include <functional>

#include <memory>
#include "experiment/engine/driver.hpp"
#include "model/model.hpp"

namespace clwhy::experiment {

struct Target {
  std::string device, recorded_device;  // for choose_device()
  // A private folder for recorded headers. It is made on first need, also by a child process, and
  // goes with the last copy of the target.
  std::shared_ptr<const std::string> workspace;
};
Target target_of(const model::Model& model, model::ObjectId recorded, std::string typed);

// These are for a child process.
Device choose_device(const Cl& cl, const Target& target);
// Take the paths of a staged build.
void write_header(const Target& target, std::string_view path, std::string_view text);
void enter_folder(const Target& target, std::string_view folder);

// Asks the device something, in a child process. These throw if there is no answer.
std::string ask_device(const Target& target,
                       const std::function<std::string(const Cl&, const Device&)>& ask);
std::string name_of_device(const Target& target);

}  // namespace clwhy::experiment
