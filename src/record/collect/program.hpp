// Finds the program to record, or says why it cannot be started.
#pragma once

#include <stdexcept>
#include <string>

namespace clwhy::collect {

inline constexpr int not_runnable = 126, not_found = 127;  // as a shell exits

class CannotStart : public std::runtime_error {
 public:
  CannotStart(const std::string& name, const std::string& why, int exit_status)
      : std::runtime_error("cannot run " + name + ": " + why), status(exit_status) {}
  int status;
};

// The file that a shell would run for this name. Both throw CannotStart.
std::string find_program(const std::string& name);
[[noreturn]] void explain_failed_start(const std::string& name, const std::string& file, int error);

}  // namespace clwhy::collect
