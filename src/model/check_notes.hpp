// The results of checking a replay, as notes for the trace that was replayed.
#pragma once

#include "model/model.hpp"

namespace clwhy::model {

// Chunks of stream 0. Loaded with the model's trace, they become its `checks`.
std::vector<std::string> check_notes(const Model& model, const Checks& checks,
                                     std::string_view device);

// The device of that replay; empty if the program itself was checked, or nothing was.
std::string device_of_checked_replay(const Model& model);

}  // namespace clwhy::model
