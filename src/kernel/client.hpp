// Runs the helper executable, which holds clang.
#pragma once

#include <stdexcept>
#include <string>

#include "kernel/protocol.hpp"

namespace clwhy::kernel {

// The helper is missing, crashed, or ran out of time or memory. The message is a clause that says
// which, such as "clwhy-kernel did not end in time".
class HelperFailed : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Adds the task and the source to `request`, and returns the reply. Any thread may call it.
Json ask_helper(const std::string& task, const Source& source, Json request = Json::object());

}  // namespace clwhy::kernel
