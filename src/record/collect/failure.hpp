// Errors whose message is one line that names the cause.
#pragma once

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>

namespace clwhy::collect {

[[noreturn]] inline void fail(const std::string& what, int error = errno) {
  throw std::runtime_error(what + ": " + strerror(error));
}

// The program could not be started. `status` is what a shell would exit with.
class CannotStart : public std::runtime_error {
 public:
  CannotStart(const std::string& message, int exit_status)
      : std::runtime_error(message), status(exit_status) {}
  int status;
};

}  // namespace clwhy::collect
