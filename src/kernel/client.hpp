// Runs the helper executable, which holds clang.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <stdexcept>
#include <string>

#include "kernel/source.hpp"

namespace clwhy::kernel {

// The helper is missing, crashed, or ran out of time or memory. The message is a clause that says
// which, such as "clwhy-kernel did not end in time".
class HelperFailed : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Adds the task and the source to `request`, and returns the reply. Any thread may call it.
nlohmann::json ask_helper(const std::string& task, const Source& source, nlohmann::json request);

}  // namespace clwhy::kernel
